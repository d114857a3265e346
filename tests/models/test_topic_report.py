import shutil

import pytest

import fastembed as fe
from tests.models.test_topic_models import COUNTS, LABELS, SUBJECTS, TEXTS

MARKUP = [
    "<script>document.title='x'</script>",
    "<img/src=missing.png/onerror=document.title='x'>",
    '"></bdi></section><!--&amp;',
    "x" * 300,
]


@pytest.fixture(scope="module")
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program)
        yield browser.new_page(viewport={"width": 400, "height": 300})
        browser.close()


@pytest.fixture
def model():
    return fe.LDA(3, max_iter=50, random_state=0).fit([*TEXTS, "", "zebra"])


def test_a_browser_shows_each_topic_with_its_documents(page, model, tmp_path):
    model.report(tmp_path / "r.html", titles=[*LABELS, "", ""], topn=3, top_documents=4)
    page.goto((tmp_path / "r.html").as_uri())
    for section, topic in zip(page.locator("section").all(), model.topics(3), strict=True):
        assert section.locator(".words bdi").all_inner_texts() == [word for word, _ in topic]
        label = next(n for n, subject in enumerate(SUBJECTS) if topic[0][0] in subject)
        assert section.locator(".documents b").all_inner_texts() == [str(label)] * 4
        assert set(section.locator(".documents p").all_inner_texts()) <= set(TEXTS[label::3])
    page.locator("nav a").last.click()
    assert 0 <= page.locator("#topic-2 h2").bounding_box()["y"] < 300


def test_users_text_stays_text(page, tmp_path):
    model = fe.LDA(1, max_iter=1, tokenize="whitespace").fit(MARKUP)
    model.report(tmp_path / "r.html", titles=MARKUP)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "r.html").as_uri())
    assert requests == [page.url]
    assert (page.title(), page.locator("script, img").count()) == ("Topics", 0)
    assert sorted(page.locator(".words bdi").all_inner_texts()) == sorted(MARKUP)
    assert page.locator(".documents b").all_inner_texts() == MARKUP
    assert page.locator(".documents p").all_inner_texts() == [*MARKUP[:3], "x" * 200 + "…"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_which_documents_are_quoted(model, tmp_path):
    def report(model, *documents, **options):
        model.report(tmp_path / "r.html", *documents, **options)
        return (tmp_path / "r.html").read_text("utf-8")

    assert "zebra" not in report(model, top_documents=999)
    assert "그리고" not in report(model, top_documents=0)
    assert "cat \\ud800" in report(model, ["cat \ud800"])
    with pytest.raises(ValueError, match="2 titles for 92 documents"):
        report(model, titles=["a", "b"])
    model.save(tmp_path / "m.fe")
    loaded = fe.load(tmp_path / "m.fe")
    assert "piano" in report(loaded)
    assert "그리고" not in report(loaded)
    assert report(loaded, [*TEXTS, "", "zebra"]) == report(model)
    assert "document " in report(model.fit(COUNTS))
