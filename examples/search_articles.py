"""Search articles by TF-IDF, LSA and centroids: search_articles.py ARTICLES.jsonl QUERY...

Each line of the file is an object with a "title" and a "text".
"""

import json
import sys

import fastembed as fe


def main(path: str, *queries: str) -> dict[str, list[list[str]]]:
    with open(path, encoding="utf-8") as lines:
        titles = [json.loads(line)["title"] for line in lines]
    corpus = fe.Corpus(path, field="text", tokenize="words")  # read once, for all three
    models = {
        "TF-IDF": fe.TfidfVectorizer(sublinear_tf=True),
        "LSA": fe.LSA(n_components=min(200, len(titles)), random_state=0),
        "centroids": fe.CentroidVectorizer(weighting="sif", random_state=0),
    }
    found = {}
    for name, model in models.items():
        articles = model.fit_transform(corpus)
        best, _ = fe.nearest(model.transform(list(queries)), articles, topn=5)
        found[name] = [[titles[i] for i in row] for row in best]
        for query, hits in zip(queries, found[name], strict=True):
            print(f"{name:>9}  {query}: {'; '.join(hits)}")
    return found


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
