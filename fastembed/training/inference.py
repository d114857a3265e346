"""Fitting vectors to new documents, against weights that stay as they are."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastembed._core.sampling import alias_table
from fastembed._core.word2vec import Inference
from fastembed.runtime.checks import all_finite
from fastembed.runtime.progress import progress_bar
from fastembed.runtime.resources import worker_count
from fastembed.text.corpus import Corpus
from fastembed.text.vocabulary import Vocabulary
from fastembed.training.huffman import HuffmanTree
from fastembed.training.settings import WordSettings
from fastembed.training.word_run import fates_of, keep_probabilities, noise_probabilities
from fastembed.vectors.arrays import Floats

CHUNK_STEPS = 1 << 14  # tokens times epochs
CALLER_WORK = 1 << 27  # multiply-adds; more goes to other threads, so that Ctrl-C is seen


class Sampling(NamedTuple):
    """What depends only on a vocabulary and two settings, and is too slow to make for each call."""

    made_for: tuple[Vocabulary, float, float]
    keep: NDArray[np.float64]
    noise: NDArray[np.uint32]

    @classmethod
    def of(cls, words: Vocabulary, settings: WordSettings, old: "Sampling | None") -> "Sampling":
        made_for = words, settings.sample, settings.ns_exponent
        if old is not None and old.made_for == made_for:
            return old
        noise = alias_table(noise_probabilities(words.counts, settings.ns_exponent))
        return cls(made_for, keep_probabilities(words.counts, settings.sample), noise)


def infer(
    corpus: Corpus,
    matrices: dict[str, Floats],
    sampling: Sampling,
    tree: HuffmanTree | None,
    settings: WordSettings,
) -> Floats:
    """A vector for each document, which depends on no other."""
    words, form, (_, ids, offsets) = sampling.made_for[0], settings.form, corpus.encoded
    cuts = np.searchsorted(offsets[:-1], np.arange(0, len(ids), 1 + CHUNK_STEPS // settings.epochs))
    cuts = np.append(np.unique(cuts), len(corpus)) if len(ids) else np.array([0, len(corpus)])
    work = len(ids) * settings.epochs * form.output_size * (form.window + settings.negative + 20)
    if work > CALLER_WORK:
        cuts = np.append(cuts, len(corpus))  # a job of one chunk would run in the caller's thread

    rates = settings.alpha, min(settings.alpha, settings.min_alpha)
    seed, threads = (settings.seed or 0) % 2**64, worker_count(settings.workers)
    job = Inference(form, len(words), cuts, settings.epochs, *rates, seed, threads)
    job.use_text(ids, offsets, fates_of(corpus.rows_in(words.table), sampling.keep))
    job.use_inputs(matrices["vectors"])
    if form.tag_count:
        job.use_filler(matrices["null_vector"])
    if settings.negative:
        job.use_negatives(matrices["syn1neg"], 0, sampling.noise, settings.negative)
    if tree is not None:
        job.use_tree(matrices["syn1"], 0, *tree.arrays)
    with progress_bar(settings.progress, "inferring", len(corpus), "documents") as bar:
        job.run(bar.part(0, len(corpus)))
    if not all_finite(job.vectors):
        raise ValueError("the weights hold NaN or infinity, or alpha is far too high")
    return job.vectors
