"""Words on one self-contained page, which can be searched, moved and zoomed."""

import base64
import hashlib
from html import escape

import numpy as np

from fastembed.storage.atomic import open_output
from fastembed.storage.paths import Path
from fastembed.vectors.projection import Scene

STYLE = """
body { margin: 0; height: 100vh; display: flex; flex-direction: column; color: #1c2430;
  background: #fff; font: 14px/18px system-ui, "Noto Sans CJK KR", "Malgun Gothic", sans-serif; }
header { display: flex; flex-wrap: wrap; gap: 6px 14px; align-items: center; padding: 10px 14px;
  border-bottom: 1px solid #d5dae1; }
h1 { margin: 0 0 0 auto; font: inherit; color: #566070; }
input, button { font: inherit; padding: 5px 10px; }
main { position: relative; flex: 1; overflow: hidden; touch-action: none; }
canvas { position: absolute; width: 100%; height: 100%; cursor: grab; }
span { position: absolute; white-space: pre; padding: 0 2px; unicode-bidi: isolate;
  text-shadow: 0 0 3px #fff, 0 0 3px #fff, 0 0 3px #fff; }
.crowded { visibility: hidden; }
.found { background: #ffe38a; border-radius: 3px; }
"""

SCRIPT = """
const main = document.querySelector("main"), canvas = document.querySelector("canvas");
const search = document.querySelector("input"), report = document.querySelector("output");
const fold = text => text.normalize("NFC").toLowerCase();
const words = [...main.querySelectorAll("span")].map(node => ({
  node, x: +node.dataset.x, y: +node.dataset.y, text: fold(node.textContent),
  width: node.offsetWidth, to: node.dataset.to.split(" ").filter(Boolean),
}));
let zoom = 1, middleX = 0.5, middleY = 0.5, found = [], turn = -1, waiting = false;
const reach = () => [(main.clientWidth - 120) * zoom, (main.clientHeight - 60) * zoom];

function arrow(pen, [x, y], [toX, toY]) {
  const angle = Math.atan2(toY - y, toX - x);
  pen.moveTo(x, y);
  pen.lineTo(toX, toY);
  for (const side of [-0.4, 0.4]) {
    pen.moveTo(toX, toY);
    pen.lineTo(toX - 10 * Math.cos(angle + side), toY - 10 * Math.sin(angle + side));
  }
}

// A label shows if its cells of a coarse grid are free. Matches go first, then frequent words.
function draw() {
  waiting = false;
  const width = main.clientWidth, height = main.clientHeight, [across, down] = reach();
  const place = word =>
    [width / 2 - 30 + (word.x - middleX) * across, height / 2 + (word.y - middleY) * down];
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d"), taken = new Set(), matches = new Set(found);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.strokeStyle = "#c2500f";
  pen.lineWidth = 1.5;
  for (const word of new Set([...found.slice(Math.max(turn, 0)), ...found, ...words])) {
    const [x, y] = place(word), match = matches.has(word), cells = [];
    for (const other of word.to) arrow(pen, [x, y], place(words[other]));
    const inside = x > -word.width && x < width && y > -9 && y < height + 9;
    if (inside) {
      for (let i = (x + 3) >> 3; i <= (x + 3 + word.width) >> 3; i++)
        for (let j = (y - 8) >> 2; j <= (y + 8) >> 2; j++) cells.push(i * 65536 + j);
    }
    const shown = inside && !cells.some(cell => taken.has(cell));
    pen.fillStyle = match ? "#c2500f" : shown ? "#2563a8" : "#2563a830";
    pen.fillRect(x - 2, y - 2, 4, 4);
    word.node.className = !shown ? "crowded" : match ? "found" : "";
    if (!shown) continue;
    cells.forEach(cell => taken.add(cell));
    word.node.style.left = x + 3 + "px";
    word.node.style.top = y - 9 + "px";
  }
  pen.stroke();
}

function redraw() {
  if (!waiting) requestAnimationFrame(draw);
  waiting = true;
}

function reset() {
  [zoom, middleX, middleY] = [1, 0.5, 0.5];
  redraw();
}

function visit(word) {
  [zoom, middleX, middleY] = [Math.max(zoom, Math.sqrt(words.length / 60)), word.x, word.y];
  redraw();
}

search.addEventListener("input", () => {
  const query = fold(search.value.trim());
  found = query ? words.filter(word => word.text.includes(query)) : [];
  found.sort((a, b) => (b.text === query) - (a.text === query));
  report.textContent = !query ? "" : found.length ? `${found.length} found; Enter goes to each`
    : "not among these words";
  turn = -1;
  reset();
});
search.addEventListener("keydown", event => {
  if (event.key !== "Enter" || event.isComposing || !found.length) return;
  turn = (turn + 1) % found.length;
  visit(found[turn]);
});
main.addEventListener("wheel", event => {
  event.preventDefault();
  const box = main.getBoundingClientRect(), [width, height] = reach();
  const factor = Math.min(Math.max(zoom * Math.exp(-event.deltaY / 400), 0.5), 5000) / zoom;
  middleX += (event.clientX - box.left - box.width / 2 + 30) / width * (1 - 1 / factor);
  middleY += (event.clientY - box.top - box.height / 2) / height * (1 - 1 / factor);
  zoom *= factor;
  redraw();
}, { passive: false });
canvas.addEventListener("pointerdown", event => canvas.setPointerCapture(event.pointerId));
canvas.addEventListener("pointermove", event => {
  if (!event.buttons) return;
  const [width, height] = reach();
  middleX -= event.movementX / width;
  middleY -= event.movementY / height;
  redraw();
});
document.querySelector("button").addEventListener("click", reset);
new ResizeObserver(redraw).observe(main);
draw();
"""

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'">
<title>{caption}</title>
<style>{style}</style>
<header>
<input type="search" placeholder="Find a word" aria-label="Find a word" autofocus>
<button>Show all</button> <output></output>
<h1>{caption}. Scroll to zoom, drag to move.</h1>
</header>
<main lang=""><canvas></canvas>
{words}
</main>
<script>{script}</script>
</html>
"""


def write_page(scene: Scene, path: Path) -> None:
    """A word is only ever escaped text: none reaches the script, a style or an attribute."""
    spans = np.ptp(scene.points, axis=0)
    middle = scene.points.min(axis=0) + spans / 2
    places = 0.5 + (scene.points - middle) / np.where(spans, spans, 1) * [1, -1]
    targets = [""] * len(places)
    for start, end in scene.arrows:
        targets[start] += f"{end} "
    words = "\n".join(
        f'<span data-x="{x:.6f}" data-y="{y:.6f}" data-to="{to}" '
        f'style="left:{90 * x:.1f}%;top:{95 * y:.1f}%">{escape(label)}</span>'
        for label, (x, y), to in zip(scene.labels, places.tolist(), targets, strict=True)
    )
    digest = base64.b64encode(hashlib.sha256(SCRIPT.encode()).digest()).decode()
    text = PAGE.format(
        digest=digest, caption=escape(scene.caption), style=STYLE, words=words, script=SCRIPT
    )
    with open_output(path) as stream:
        stream.write(text.encode())
