"""FastText from file to vectors, beside gensim and Facebook's program."""

import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

import pytest

import fastembed as fe
from benchmarks.quality import word_quality
from benchmarks.test_word2vec import COMMON


def ours(settings, path):
    return fe.FastText(path, seed=None, **settings).wv


def gensim(settings, path):
    from gensim.models import FastText

    return FastText(corpus_file=str(path), seed=os.getpid(), **settings).wv


def facebook(settings, path, output):
    names = {"dim": "vector_size", "ws": "window", "minCount": "min_count", "t": "sample"}
    names |= {"epoch": "epochs", "lr": "alpha", "thread": "workers"}
    options = [str(x) for flag, name in names.items() for x in (f"-{flag}", settings[name])]
    mode = "skipgram" if settings["sg"] else "cbow"
    command = ["fasttext", mode, "-input", path, "-output", output, *options]
    subprocess.run(command, check=True, capture_output=True)
    return output.with_suffix(".bin")


def quality(test_sets, wv):
    """Also on all the pairs of rare words, of which many have a word that was never seen."""
    from scipy.stats import spearmanr

    wv = fe.load_facebook_vectors(wv) if isinstance(wv, Path) else wv
    scores = word_quality(test_sets, wv)
    if scores:
        rows = [
            line.split() for line in (test_sets / "rare-words.tsv").read_text().lower().splitlines()
        ]
        pairs = [(float(score), wv.similarity(a, b)) for a, b, score in rows]
        scores["with unseen"] = float(spearmanr(pairs)[0])
    return scores


@pytest.mark.parametrize("tool", ["fastembed", "gensim", "fasttext"])
@pytest.mark.parametrize("job", ["sg", "cbow"])
def test_file_to_vectors(measure, data, threads, test_sets, tmp_path, job, tool):
    arguments = COMMON | {"sg": int(job == "sg"), "workers": threads}, data("wiki.txt")
    if tool == "fasttext" and not shutil.which(tool):
        pytest.skip("needs the fasttext program")
    run, imports = {
        "fastembed": (partial(ours, *arguments), ["fastembed.models.fasttext"]),
        "gensim": (partial(gensim, *arguments), ["gensim.models"]),
        "fasttext": (partial(facebook, *arguments, tmp_path / "model"), []),
    }[tool]
    measure(f"fasttext {job}", tool, run, quality=partial(quality, test_sets), imports=imports)
