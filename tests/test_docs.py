"""Runs the examples in the manual: a page's Python blocks in turn, and its `fastembed` commands."""

import importlib
import re
import shlex
import shutil
from pathlib import Path

import pytest

from fastembed.cli import main

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEEDS = {"bert.md": ["torch", "transformers"], "cluster.md": ["distributed"]}


def examples(page):
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            yield language, code
        else:
            commands = (shlex.split(line, comments=True) for line in code.splitlines())
            yield from (("sh", words[1:]) for words in commands if words[:1] == ["fastembed"])


@pytest.fixture
def folder(shared, data, tmp_path, monkeypatch):
    """Has the test sets, and the start of each corpus under its usual name."""
    for name, lines in (("wiki.txt", 15_000), ("wiki.jsonl", 300), ("ko_reviews.tsv", 10_000)):
        with open(data / name, "rb") as whole:
            (tmp_path / name).write_bytes(b"".join(next(whole) for _ in range(lines)))
    for path in (shared / "eval").iterdir():
        shutil.copy(path, tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_examples_run(page, folder):
    for package in NEEDS.get(page.name, ()):
        pytest.importorskip(package)
    names = {"__name__": "example"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            assert main(code) == 0, code


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("script", ["api_reference", "speed_chart"])
def test_what_make_docs_writes_is_up_to_date(script):
    module = importlib.import_module(f"scripts.{script}")
    assert module.PAGE.read_text("utf-8") == module.page()
