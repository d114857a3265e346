"""Predict the subject of an article: predict_subjects.py ARTICLES.jsonl

Each line of the file is an object with a "text" and a list of "subjects", as "Science.Biology".
"""

import json
import sys

from sklearn.dummy import DummyClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, Normalizer
from sklearn.svm import LinearSVC

import fastembed as fe


def main(path: str) -> dict[str, float]:
    with open(path, encoding="utf-8") as lines:
        articles = [article for article in map(json.loads, lines) if article["subjects"]]
    subjects = LabelEncoder()
    labels = subjects.fit_transform([article["subjects"][0].split(".")[0] for article in articles])
    texts = [article["text"] for article in articles]
    train, test, known, wanted = train_test_split(texts, labels, random_state=0)

    features = {
        "TF-IDF": fe.TfidfVectorizer(min_df=2, sublinear_tf=True),
        "LSA": fe.LSA(n_components=min(200, len(train)), random_state=0),
        "centroids": fe.CentroidVectorizer(weighting="sif", random_state=0),
    }
    models = {
        name: make_pipeline(step, Normalizer(), LinearSVC()) for name, step in features.items()
    }
    scores = {}
    print(f"{len(subjects.classes_)} subjects, {len(train):,} articles to learn from")
    for name, model in {"commonest": DummyClassifier(), **models}.items():
        scores[name] = model.fit(train, known).score(test, wanted)
        print(f"{name:>9}: {scores[name]:.1%} right")
    return scores


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
