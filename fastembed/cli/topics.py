"""`fastembed train lsa`, `train lda` and `topics`."""

import argparse
import inspect
from pathlib import Path
from typing import Any

import fastembed
from fastembed.cli.inputs import check_target, read_corpus
from fastembed.cli.options import Parser, add_options, given_options
from fastembed.cli.output import add_json_option, show
from fastembed.cli.train import declare_trainer
from fastembed.models.lda import LDA
from fastembed.models.lsa import LSA
from fastembed.models.topic_model import TopicModel
from fastembed.text.corpus import Corpus, Deferred
from fastembed.text.stop_words import LANGUAGES


def lsa(parser: Parser) -> None:
    _declare(parser, LSA)


def lda(parser: Parser) -> None:
    _declare(parser, LDA)


def number_or_share(text: str) -> float:
    return int(text) if text.isdecimal() else float(text)


def _stop_words(name: str) -> Any:
    if name == "none":
        return None
    return name if name in ("auto", *LANGUAGES) else Corpus(Path(name)).table.tolist()


def _declare(parser: Parser, model: type[TopicModel]) -> None:
    def train(corpus: Deferred, workers: int | None = None, **options: Any) -> TopicModel:
        options["stop_words"] = _stop_words(options["stop_words"])
        return model(**{"n_jobs": workers} | options).fit(corpus)  # type: ignore[no-any-return]

    own, settings = (inspect.signature(f).parameters.values() for f in (train, model))
    train.__signature__ = inspect.Signature([*list(own)[:2], *settings])  # type: ignore[attr-defined]
    train.__doc__ = model.__doc__

    # These differ from Python's: in their default, or because 1 and 1.0 mean different things.
    add = parser.add_argument
    add("--tokenize", default="words", metavar="STR", help="words (the default) or whitespace")
    add(
        "--stop-words",
        default="auto",
        metavar="STR",
        help=f"auto (the default), {', '.join(LANGUAGES)}, none, or a file of words to drop",
    )
    for name, side in (("min", "fewer"), ("max", "more")):
        add(
            f"--{name}-df",
            type=number_or_share,
            default=argparse.SUPPRESS,
            metavar="NUMBER",
            help=f"drop words in {side} documents than this number (5) or share (0.1)",
        )
    parser.set_defaults(declared={"tokenize", "stop_words", "min_df", "max_df"})
    declare_trainer(parser, train)


def topics(parser: Parser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a saved LSA or LDA model")
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="CORPUS",
        help="documents on which to measure coherence, and for the report to quote",
    )
    parser.add_argument("-o", "--report", metavar="PAGE", help="also write an HTML page (LDA only)")
    add_options(parser, TopicModel.topics)
    add_options(parser, Corpus, omit=("tokenize",))
    add_json_option(parser)
    parser.set_defaults(run=_show_topics)


def _show_topics(arguments: argparse.Namespace) -> None:
    model = fastembed.load(arguments.model, mmap="r")
    if not isinstance(model, LDA if arguments.report else TopicModel):
        lacks = "report" if isinstance(model, TopicModel) else "topics"
        raise ValueError(f"{arguments.model} holds a {model.kind}, which has no {lacks}")
    if arguments.report:
        check_target(arguments.report, *arguments.sources, arguments.model)
    options = given_options(arguments, TopicModel.topics)
    words, corpus = model.topics(**options), _reference(arguments, model)
    found: list[dict[str, Any]] = [{"topic": n} for n in range(len(words))]
    if corpus is not None:
        for topic, score in zip(found, model.coherence(corpus, per_topic=True), strict=True):
            topic["npmi"] = float(score)
    if arguments.report:
        model.report(arguments.report, corpus, **options)
    pairs = list(zip(found, words, strict=True))
    rows = ([*topic.values(), [word for word, _ in top]] for topic, top in pairs)
    show(arguments, [topic | {"words": top} for topic, top in pairs], rows)


def _reference(arguments: argparse.Namespace, model: TopicModel) -> Corpus | None:
    """The documents that were named, split as the model's were."""
    reading = given_options(arguments, Corpus)
    if not arguments.sources:
        if reading:
            raise ValueError(f"--{min(reading)} applies to a CORPUS, and none was given")
        return None
    if model.tokenize_ is None:
        raise ValueError(f"{arguments.model} does not say how to split text: use it from Python")
    model.set_params(n_jobs=reading.get("workers"), progress=reading.get("progress"))
    arguments.tokenize, arguments.declared = model.tokenize_, arguments.declared | {"tokenize"}
    return read_corpus(arguments)
