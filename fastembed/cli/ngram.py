"""`fastembed train ngram` and `fastembed score`."""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any

from fastembed._core.ngram_score import Reader, TextScoring
from fastembed.cli.inputs import PathAsTyped
from fastembed.cli.options import Parser, add_options, given_options
from fastembed.cli.output import add_json_option, show
from fastembed.cli.train import declare_trainer
from fastembed.counts.ngram import scoring
from fastembed.counts.ngram.arpa_out import check_exportable, is_arpa
from fastembed.counts.ngram.scoring import Options, Scores
from fastembed.models.ngram import NgramModel
from fastembed.runtime.resources import worker_count
from fastembed.storage.paths import Path
from fastembed.text.corpus import Corpus
from fastembed.text.lines import whole_lines
from fastembed.text.sources import open_source


class _Model(NgramModel):
    __doc__ = NgramModel.__doc__

    def reader(self, tokenize: str) -> Reader:
        return self._reader_for(tokenize)

    def save(self, path: Path) -> None:
        if is_arpa(path):
            self.save_arpa(path)
        else:
            super().save(path)


def counts(text: str) -> list[int]:
    return list(map(int, text.split(",")))


def train(parser: Parser) -> None:
    def run(arguments: argparse.Namespace) -> None:
        if is_arpa(arguments.output):
            check_exportable(getattr(arguments, "smoothing", None))
        train_and_save(arguments)

    declare_trainer(parser, _Model, omit=("prune",))
    parser.epilog = "A MODEL that ends in .arpa or .arpa.gz is written as an ARPA file."
    parser.add_argument(
        "--prune",
        type=counts,
        metavar="N,N...",
        help="drop n-grams that occur this often or less: a count for each order, as in 0,1,1",
    )
    train_and_save = parser.get_default("run")
    parser.set_defaults(run=run, declared={*parser.get_default("declared"), "prune"})


def score(parser: Parser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a saved n-gram model, or a file that ends in .arpa")
    add("sources", nargs="*", metavar="FILE", help="a sentence on each line (default: -)")
    add("--tokenize", help='"whitespace" or "words"; by default, as the model was trained')
    add_options(parser, Corpus, omit=("tokenize", "progress"))
    shape = parser.add_mutually_exclusive_group().add_argument
    shape("--per-token", action="store_true", help="follow each score with those of its tokens")
    shape("--perplexity", action="store_true", help="print only the perplexity of all the text")
    add_json_option(parser)
    parser.set_defaults(run=_score)


def _score(arguments: argparse.Namespace) -> None:
    sums, lines = dict.fromkeys(("total", "known", "tokens", "unknown"), 0), 0
    for scores in _rounds(arguments):
        scoring.checked(scores.sentences["total"], lines)
        lines += len(scores.sentences)
        if arguments.perplexity:
            sums = {name: held + scores.sentences[name].sum().item() for name, held in sums.items()}
        else:
            sys.stdout.write("\n".join([*_lines(scores, arguments), ""]))
            sys.stdout.flush()
    if arguments.perplexity:
        total, known, tokens, unknown = sums.values()
        result = {
            "perplexity": scoring.perplexity(total, tokens),
            "without_unknown": scoring.perplexity(known, tokens - unknown),
            "tokens": tokens,
            "unknown": unknown,
        }
        show(arguments, result, result.items())


def _rounds(arguments: argparse.Namespace) -> Iterator[Scores]:
    given = given_options(arguments, Corpus)
    workers, name = worker_count(given.pop("workers", None)), arguments.model
    piped = arguments.sources in ([], ["-"])
    if not piped and "-" in arguments.sources:
        raise ValueError("standard input (-) cannot be mixed with files")
    if is_arpa(name):
        model = _Model.load_arpa(name, workers=workers)
    else:
        model = _Model.load(name, mmap="r")
    tokenize = scoring.required(arguments.tokenize or model.tokenize)
    source: Any = list(map(PathAsTyped, arguments.sources))
    if piped:  # read1 gives what has arrived, so a line is answered without waiting for more
        source = SimpleNamespace(read=sys.stdin.buffer.read1, name="standard input")  # type: ignore[union-attr]
    pieces = whole_lines(open_source(source, tokenize, **given).pieces)
    reader = model.reader(str(tokenize))
    options = Options(True, True, arguments.per_token, workers)
    if piped:
        for piece in pieces:
            job = TextScoring(reader, [piece], options)
            job.run()
            yield Scores(*job.collect())
    else:
        yield from scoring.score_pieces(reader, pieces, options)


def _lines(scores: Scores, arguments: argparse.Namespace) -> Iterable[str]:
    number = "{:.6f}".format
    totals = scores.sentences["total"].tolist()
    if arguments.json:
        counted = scores.sentences[["total", "tokens", "unknown"]].tolist()
        records = [dict(zip(("score", "tokens", "unknown"), row, strict=True)) for row in counted]
        if arguments.per_token:
            for record, values in zip(records, scores.by_sentence(), strict=True):
                record["per_token"] = values.tolist()
        return map(json.dumps, records)
    if arguments.per_token:
        pairs = zip(totals, scores.by_sentence(), strict=True)
        return (f"{number(t)}\t{' '.join(map(number, values.tolist()))}" for t, values in pairs)
    return map(number, totals)
