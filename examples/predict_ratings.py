"""Predict whether a Korean review's rating is low, middling or high: predict_ratings.py REVIEWS.tsv

Each line of the file is a rating from 1 to 10, a tab, and the review.
"""

import sys

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer

import fastembed as fe

BINS = 3
FEATURES = {
    # The default pattern drops words of one letter, such as 안, "not".
    "default pattern": {"ngram_range": (1, 2)},
    "every word": {"ngram_range": (1, 2), "token_pattern": r"\w+"},
    # Korean joins endings to its words, and parts of words see through them.
    "characters": {"ngram_range": (1, 3), "analyzer": "char_wb"},
}


def main(path: str) -> dict[str, float]:
    with open(path, encoding="utf-8") as lines:
        ratings, texts = zip(*(line.split("\t", 1) for line in lines), strict=True)
    binning = KBinsDiscretizer(BINS, encode="ordinal", strategy="uniform")
    bins = binning.fit_transform(np.array(ratings, float)[:, None])[:, 0]
    train, test, known, wanted = train_test_split(texts, bins, random_state=0)

    errors = {}
    for name, arguments in FEATURES.items():
        # Bins have an order, so this is a regression: two bins off is worse than one.
        vectorizer = fe.TfidfVectorizer(min_df=2, sublinear_tf=True, **arguments)
        model = make_pipeline(vectorizer, Ridge(alpha=2)).fit(train, known)
        misses = model.predict(test).round().clip(0, BINS - 1) - wanted
        errors[name] = float(np.sqrt(np.mean(misses**2)))
        print(
            f"{name:>15}: {np.mean(misses == 0):.1%} right, {errors[name]:.3f} bins off (RMS); "
            f"{'keeps' if '안' in vectorizer.vocabulary_ else 'drops'} 안"
        )
    return errors


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
