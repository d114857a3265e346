import shutil

import numpy as np
import pytest

import fastembed as fe
from fastembed.vectors.plots import plot_loss

MARKUP = "</span><img src=x onerror=document.title='ran'>"
WORDS = ["서울", "서울시", "King", "$x^$", MARKUP, *(f"word{i}" for i in range(400))]


@pytest.fixture
def wv():
    return fe.KeyedVectors.from_arrays(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 5)))


@pytest.mark.filterwarnings("error")  # Matplotlib warns of each character that its fonts lack
def test_an_image_has_every_word_as_plain_text_with_its_glyphs(wv, tmp_path, caplog):
    pytest.importorskip("matplotlib")
    figure = wv.plot(WORDS[:5], arrows=[("King", "word0")], ax=new_axes())
    if "no installed font" in caplog.text:
        pytest.skip("needs a Korean font, such as fonts-nanum")
    arrow, *labels = figure.axes[0].texts
    points = {label.get_text(): tuple(label.xy) for label in labels}
    assert set(points) == {*WORDS[:5], "word0"}
    assert (tuple(arrow.xyann), tuple(arrow.xy)) == (points["King"], points["word0"])
    wv.plot(WORDS[:5], tmp_path / "p.png")
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def new_axes():
    return pytest.importorskip("matplotlib.figure").Figure().subplots()


@pytest.mark.parametrize("method", ["pca", "tsne"])
def test_clusters_stay_apart(method):
    centres = np.repeat(np.eye(6)[:2], 6, axis=0)
    wv = fe.KeyedVectors.from_arrays(range(12), np.random.default_rng(0).normal(centres, 0.02))
    points = wv.plot(method=method, ax=new_axes()).axes[0].collections[0].get_offsets()
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    assert (distances.argsort()[:, 1] // 6 == np.arange(12) // 6).all()
    for count in (1, 2, 3):
        assert len(wv.plot(count, method=method, ax=new_axes()).axes[0].texts) == count


def test_the_loss_curve():
    line = plot_loss([3.0, 2.5], ax=new_axes()).axes[0].lines[0]
    assert line.get_xydata().tolist() == [[1, 3], [2, 2.5]]


def test_bad_requests_write_nothing(wv, tmp_path):
    for words, name, arrows in (
        (["absent"], "p.html", ()),
        ([], "p.html", ()),
        (None, "p.html", ("King", "서울")),
        (None, "p.doc", ()),
    ):
        with pytest.raises((KeyError, ValueError, TypeError)):
            wv.plot(words, tmp_path / name, arrows=arrows)
    assert not list(tmp_path.iterdir())


def test_the_page_in_a_browser(wv, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or pytest.skip("needs chromium")
    wv.plot(WORDS, tmp_path / "p.html", arrows=[("King", "서울")])
    expect, events = playwright.expect, []
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=program).new_page()
        for kind in ("pageerror", "console", "request"):
            page.on(kind, lambda event: events.append(getattr(event, "url", event)))
        page.goto((tmp_path / "p.html").as_uri())
        assert set(page.locator("span").all_text_contents()) == set(WORDS)
        assert page.locator("img").count() == 0
        crowded = page.locator(".crowded").last.text_content()
        for query, count, word in (
            (crowded, None, crowded),
            ("kIN", 1, "King"),
            ("서울", 2, "서울"),
        ):
            page.get_by_label("Find a word").fill(query)
            expect(page.locator("output")).to_contain_text(f"{count or ''} found")
            expect(page.get_by_text(word, exact=True)).to_have_class("found")
        page.keyboard.press("Enter")
        label = page.get_by_text("서울", exact=True)
        expect(label).to_have_css("left", f"{page.viewport_size['width'] // 2 - 27}px")
        page.mouse.move(5, 300)
        page.mouse.down()
        page.mouse.move(105, 300)
        page.mouse.up()
        expect(label).to_have_css("left", f"{page.viewport_size['width'] // 2 + 73}px")
        page.mouse.wheel(0, -2000)
        expect(label).to_be_hidden()
        page.get_by_role("button").click()
        expect(label).to_be_visible()
    assert events == [(tmp_path / "p.html").as_uri()]
