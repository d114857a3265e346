"""The public calls. Each runs the usual class on the client, over a text that the workers hold."""

import inspect
from functools import partial
from typing import Any

from distributed import Client

from fastembed.counts.cooccurrence import MIN_COUNT, Cooccurrence
from fastembed.distributed.replicas import ReplicaRun
from fastembed.distributed.ring import RingRun
from fastembed.distributed.team import Cluster
from fastembed.distributed.text import Paths, ShardedText
from fastembed.models.glove import GloVe
from fastembed.models.word2vec import Word2Vec
from fastembed.runtime.checks import optional_whole
from fastembed.text.corpus import Corpus, Deferred
from fastembed.training.callbacks import checked_callbacks

READING = ("tokenize", "field", "encoding", "errors")


def word2vec(
    paths: Paths, client: Client, *, rounds: int | None = None, **options: Any
) -> Word2Vec:
    """Train a `Word2Vec`. Each worker trains a copy on its share of the text, and they are merged.

    Args:
        paths: a file, folder, glob or URL, or a list of them, which every worker can open.
        client: a `distributed.Client`.
        rounds: how often in an epoch the workers merge their commonest words; by default, more
            often for more workers.
        options: those of `Word2Vec`, and `tokenize`, `field`, `encoding` and `errors` as for a
            `Corpus`. `workers` is the threads on each worker; by default, as many as Dask gave it.
    """
    rounds, reading = optional_whole("rounds", rounds, 1), _take_reading(options)
    if options.keys() & {"sentences", "corpus_file"}:
        raise TypeError("give the corpus once, as the first argument")
    checkpoint, hooks = options.pop("checkpoint", None), options.pop("callbacks", ())
    hooks, model = checked_callbacks(hooks), Word2Vec(**options)
    given = _arguments(Word2Vec, None, options)
    with Cluster(client, given["workers"], None) as cluster:
        run = partial(ReplicaRun, cluster, bool(hooks) or checkpoint is not None, rounds)
        model._first_training(_text(cluster, paths, reading, given), hooks, checkpoint, run)
    return model


def cooccurrence(paths: Paths, client: Client, **options: Any) -> Cooccurrence:
    """Count a `Cooccurrence`, which is exactly that of one machine.

    Args:
        paths: a file, folder, glob or URL, or a list of them, which every worker can open.
        client: a `distributed.Client`.
        options: those of `Cooccurrence`, and `tokenize`, `field`, `encoding` and `errors` as for a
            `Corpus`. `workers` and `max_memory` hold for each worker, and for the client.
    """
    reading = _take_reading(options)
    given = _arguments(Cooccurrence, None, options)
    with Cluster(client, given["workers"], given["max_memory"]) as cluster:
        return Cooccurrence(_text(cluster, paths, reading, given), **options)


def glove(paths: Paths | Cooccurrence, client: Client, **options: Any) -> GloVe:
    """Train a `GloVe`. Each worker holds a share of the counts and of the weights.

    Args:
        paths: a file, folder, glob or URL, or a list of them, which every worker can open; or a
            `Cooccurrence`, which the client sends out.
        client: a `distributed.Client`.
        options: those of `GloVe`, and `tokenize`, `field`, `encoding` and `errors` as for a
            `Corpus`. `workers` and `max_memory` hold for each worker, and for the client.
    """
    if isinstance(paths, Cooccurrence) and options.keys() & READING:
        raise ValueError(f"{', '.join(READING)} apply to text, and this is counted already")
    reading = _take_reading(options)
    given, model = _arguments(GloVe, paths, options), GloVe.__new__(GloVe)
    given["callbacks"] = checked_callbacks(given["callbacks"])
    with Cluster(client, given["workers"], given["max_memory"]) as cluster:
        if not isinstance(paths, Cooccurrence):
            given["corpus"] = _text(cluster, paths, reading, given)
        watched = bool(given["callbacks"]) or given["checkpoint"] is not None
        model._first_training(given, partial(RingRun, cluster, watched))
    return model


def _take_reading(options: dict[str, Any]) -> dict[str, Any]:
    defaults = inspect.signature(Corpus).parameters
    return {name: options.pop(name, defaults[name].default) for name in READING}


def _arguments(kind: type, first: object, options: dict[str, Any]) -> dict[str, Any]:
    bound = inspect.signature(kind).bind(first, **options)
    bound.apply_defaults()
    return dict(bound.arguments)


def _text(
    cluster: Cluster, paths: Paths, reading: dict[str, Any], given: dict[str, Any]
) -> Deferred:
    def read() -> Corpus:
        least = MIN_COUNT if given["min_count"] is None else given["min_count"]
        if given["vocabulary"] is not None or given.get("trim_rule") is not None:
            least = 0
        return ShardedText(cluster, paths, reading, least, given["progress"])

    return Deferred(read)
