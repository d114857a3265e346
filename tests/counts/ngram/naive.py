"""The formulas, over dicts."""

from collections import Counter, defaultdict

import numpy as np


class Naive:
    def __init__(self, sentences, order, smoothing="kneser-ney", prune=(0,), k=0.0):
        self.order, self.smoothing, self.k = order, smoothing, k
        raw = Counter(
            tuple(tokens[i : i + n])
            for tokens in (["<s>", *sentence, "</s>"] for sentence in sentences)
            for n in range(1, order + 1)
            for i in range(len(tokens) - n + 1)
        )
        self.kept = {g for g, count in raw.items() if count > prune[min(len(g), len(prune)) - 1]}
        self.kept |= {("<unk>",), ("<s>",), ("</s>",)}
        self.words = sorted(g[0] for g in self.kept if len(g) == 1 and g != ("<s>",))
        preceded = Counter(g[1:] for g in raw)
        self.after = defaultdict(dict)
        for g, count in raw.items():
            plain = smoothing != "kneser-ney" or len(g) == order or g[0] == "<s>"
            if g != ("<s>",):
                self.after[g[:-1]][g[-1]] = count if plain else preceded[g]
        self.discounts = [self._discounts(length) for length in range(order)]

    def _discounts(self, length):
        n = Counter(c for h, row in self.after.items() if len(h) == length for c in row.values())
        if n[1] and n[2] and n[3]:
            y = n[1] / (n[1] + 2 * n[2])
            found = [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]
            if min(found) > 1e-9:
                return [0, *found]
        return [0, 0.5, 1, 1.5]

    def probability(self, word, context):
        """None where maximum likelihood has not seen the context."""
        known = [w if (w,) in self.kept else "<unk>" for w in [*context, word]]
        *context, word = known[-self.order :]
        return self._given(word, tuple(context))

    def _given(self, word, context):
        row = self.after.get(context, {})
        kept = {w: count for w, count in row.items() if (*context, w) in self.kept}
        if self.smoothing != "kneser-ney":
            total = sum(kept.values()) + self.k * len(self.words)
            return (kept.get(word, 0) + self.k) / total if total else None
        lower = self._given(word, context[1:]) if context else 1 / len(self.words)
        discounts, total = self.discounts[len(context)], sum(row.values())
        shares = {w: (count - discounts[min(count, 3)]) / total for w, count in kept.items()}
        return shares.get(word, 0) + (1 - sum(shares.values())) * lower

    def terms(self, sentence, bos=True, eos=True):
        tokens = ["<s>"] * bos + list(sentence) + ["</s>"] * eos
        return [self.probability(tokens[i], tokens[:i]) for i in range(bos, len(tokens))]


def arpa_entries(text):
    """Each n-gram's log10 probability and backoff."""
    rows = (line.split("\t") for line in text.split("\n") if "\t" in line)
    return {row[1]: (float(row[0]), float(row[2]) if row[2:] else 0.0) for row in rows}


def assert_same_arpa(text, expected, tolerance):
    ours, theirs = arpa_entries(text), arpa_entries(expected)
    assert ours.keys() == theirs.keys()
    assert np.abs(np.subtract([ours[g] for g in theirs], list(theirs.values()))).max() <= tolerance
