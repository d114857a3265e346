"""The methods that train a word model, and take up a training that was cut short."""

import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, Self

from fastembed.runtime.checks import real, whole
from fastembed.storage.model_file import State
from fastembed.storage.paths import Path
from fastembed.text.passes import Passes
from fastembed.text.sources import Source
from fastembed.text.vocabulary import Vocabulary
from fastembed.training import words
from fastembed.training.callbacks import CallbackAny2Vec, Callbacks, Checkpoint, checked_callbacks
from fastembed.training.driver import drive
from fastembed.training.resuming import FREE, unfinished
from fastembed.training.settings import WordSettings
from fastembed.training.word_builder import WordBuilder, one_source
from fastembed.training.word_run import WordRun

RECORDS = (
    "comment", "corpus_count", "corpus_total_words", "effective_min_count", "train_count",
    "total_train_time",
)  # fmt: skip

NewRun = Callable[[Any, Any, Any], WordRun]
"""From a model, its settings and the passes over a corpus."""


class WordTrainer(WordBuilder):
    _run_class: type[WordRun] = WordRun
    comment: str | None = None
    train_count = 0
    total_train_time = 0.0
    _plan: State | None = None  # of the latest training: its settings, and a digest of its corpus

    def train(
        self,
        corpus_iterable: Source | None = None,
        corpus_file: Path | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Callbacks = (),
    ) -> tuple[int, int]:
        """Train on a corpus. Returns the tokens trained on, and those read, over all epochs.

        Args:
            corpus_iterable: a `Corpus`, or anything that one is made from.
            corpus_file: a path; the same as giving it as `corpus_iterable`.
            total_examples: has no effect: the corpus is counted.
            total_words: has no effect.
            epochs: sets the model's `epochs`.
            start_alpha: sets the model's `alpha`.
            end_alpha: sets the model's `min_alpha`.
            word_count: has no effect.
            queue_factor: has no effect.
            report_delay: has no effect.
            compute_loss: has no effect: the loss is always computed.
            callbacks: `CallbackAny2Vec` objects.
        """
        source, hooks = one_source(corpus_iterable, corpus_file), checked_callbacks(callbacks)
        settings = self._settings(epochs=epochs, alpha=start_alpha, min_alpha=end_alpha)
        with self._lock:
            self._checked_words(settings)
            if self._read is not None and self._read.still_describes(source):
                self._read.skip()
                return self._train(self._read, settings, hooks)
            return self._train(self._passes(source, settings), settings, hooks)

    def resume(
        self,
        corpus_iterable: Source | None = None,
        corpus_file: Path | None = None,
        callbacks: Callbacks = (),
    ) -> tuple[int, int]:
        """Do the `epochs_left` of the latest training, at their rates. Returns what `train` does.

        Args:
            corpus_iterable: the corpus of that training.
            corpus_file: a path; the same as giving it as `corpus_iterable`.
            callbacks: `CallbackAny2Vec` objects.
        """
        source, hooks = one_source(corpus_iterable, corpus_file), checked_callbacks(callbacks)
        with self._lock:
            settings = self._planned()
            if not self.epochs_left:
                return 0, 0
            passes = self._passes(source, settings)
            return self._train(passes, settings, hooks, resuming=True)

    @property
    def epochs_left(self) -> int:
        """The epochs that the latest training has yet to finish."""
        return 0 if self._plan is None else self._epochs_left

    def get_latest_training_loss(self) -> float:
        """The loss summed over the latest call to `train`, up to its last finished epoch."""
        return self.running_training_loss

    def _planned(self) -> WordSettings:
        if self._plan is None:
            raise RuntimeError("no training has begun on this vocabulary: call train()")
        return self._settings_class.pick(self._plan["settings"] | self._free())

    def _free(self) -> State:
        return {name: value for name, value in vars(self).items() if name in FREE}

    def _train(
        self,
        passes: Passes,
        settings: WordSettings,
        callbacks: list[CallbackAny2Vec],
        resuming: bool = False,
        new_run: NewRun | None = None,
    ) -> tuple[int, int]:
        words.check_has_text(passes.corpus)
        run = (new_run or self._run_class)(self, settings, passes)
        # A small later batch may well teach nothing; a first corpus must.
        if not self.history and not run.has_pair():
            raise ValueError(run.lacks_pair)
        if resuming and self._plan is not None:
            if run.digest != self._plan["corpus"] and not passes.varies():
                raise ValueError(
                    "the unfinished training was on another corpus: give that one, or start "
                    "anew, without its checkpoint"
                )
        else:
            vars(self).update(asdict(settings), running_training_loss=0.0)
            self._plan = {"settings": asdict(settings), "corpus": run.digest}
        started = time.perf_counter()
        drive(self, run, callbacks, settings.progress, self._epochs_left if resuming else None)
        self._read = None
        self.train_count += 1
        self.total_train_time += time.perf_counter() - started
        return run.trained_words, run.seen_words

    def _first_training(
        self,
        source: Source,
        callbacks: list[CallbackAny2Vec],
        checkpoint: Path | None,
        new_run: NewRun | None = None,
    ) -> None:
        settings, earlier = self._settings(), None
        if checkpoint is not None:
            earlier = unfinished(type(self), checkpoint, settings)
            callbacks = [*callbacks, Checkpoint(checkpoint)]
        passes = self._build(source, settings)
        if earlier is not None:
            rows = earlier.wv.contents.index.table().find_all(self.wv.contents.index.table())
            if (len(rows) != len(earlier.wv) or rows.min() < 0) and not passes.varies():
                raise ValueError(
                    f"{checkpoint} is an unfinished training of other words, or on another "
                    "corpus: delete it to start anew"
                )
            earlier.wv.tokenize = self.wv.tokenize  # a function is not saved
            vars(self).update(earlier.__getstate__() | self._free())
        self._train(passes, settings, callbacks, earlier is not None, new_run)

    def _set_words(self, words: Vocabulary, settings: WordSettings, old: Vocabulary | None) -> None:
        super()._set_words(words, settings, old)
        self._plan = None

    def _summary(self) -> dict[str, object]:
        records = {name: getattr(self, name) for name in (*RECORDS, "epochs_left", "history")}
        return self.wv._summary() | asdict(self._settings()) | records

    def _state(self) -> State:
        return {
            "settings": asdict(self._settings()),
            "plan": self._plan,
            "epochs_left": self.epochs_left,
            "rare": None if self._rare is None else self._rare._state(),
            **{name: getattr(self, name) for name in RECORDS},
            **self._weights_state(),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls.__new__(cls)
        WordBuilder.__init__(model, cls._settings_class.pick(state["settings"]), None, None)
        vars(model).update({name: state[name] for name in RECORDS})
        model.train_count = whole("train_count", state["train_count"], 0)
        model.total_train_time = real("total_train_time", state["total_train_time"])
        model._restore_weights(state)
        model._rare = None if state["rare"] is None else Vocabulary._from_state(state["rare"])
        if state["plan"] is not None:
            model._plan = {name: state["plan"][name] for name in ("settings", "corpus")}
            epochs = model._planned().epochs
            model._epochs_left = whole("epochs_left", state["epochs_left"], 0, epochs)
        return model
