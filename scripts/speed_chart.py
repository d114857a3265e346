"""Draws docs/speed.svg from the table at the top of docs/benchmarks.md."""

import math
import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
PAGE = DOCS / "speed.svg"
WIDTH, LEFT, ROW, DECADE = 760, 370, 24, 175  # pixels


def rows() -> list[tuple[str, str, str]]:
    summary = (DOCS / "benchmarks.md").read_text("utf-8").partition("## Summary")[2]
    table = summary.partition("\n## ")[0].replace("`", "")
    return re.findall(r"^\| (.+) \| (.+) \| ([\d.]+)× \|$", table, re.MULTILINE)


def page() -> str:
    jobs = rows()
    bottom = ROW * len(jobs) + 36
    parts = [
        f'<rect width="{WIDTH}" height="{bottom + 24}" fill="white"/>',
        f'<text x="{LEFT}" y="20" font-weight="bold">Times as fast as the peer (log scale)</text>',
    ]
    for mark in (1, 3, 10, 30, 100):
        x = round(LEFT + DECADE * math.log10(mark))
        parts.append(f'<path d="M{x} 30V{bottom}" stroke="#ddd"/>')
        parts.append(f'<text x="{x}" y="{bottom + 16}" text-anchor="middle">{mark}×</text>')
    for number, (job, peer, ratio) in enumerate(jobs):
        y, length = 36 + ROW * number, round(DECADE * math.log10(float(ratio)))
        label = f'{escape(job)} <tspan fill="#666">· {escape(peer)}</tspan>'
        parts.append(f'<text x="{LEFT - 8}" y="{y + 13}" text-anchor="end">{label}</text>')
        parts.append(f'<rect x="{LEFT}" y="{y}" width="{length}" height="17" fill="#2a6fb0"/>')
        parts.append(f'<text x="{LEFT + length + 6}" y="{y + 13}">{ratio}×</text>')
    size = f'width="{WIDTH}" height="{bottom + 24}" font-family="sans-serif" font-size="13"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
