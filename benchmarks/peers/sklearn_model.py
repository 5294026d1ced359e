"""Word and character TF-IDF and one SVM, with scikit-learn's vectorisers or with Giuria's.

sklearn_model.py fit sklearn|giuria TRAIN [MODEL]
sklearn_model.py svm TRAIN
sklearn_model.py label MODEL POSTS OUT
"""

import sys

import joblib
import pandas as pd
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC


def fit(side: str, train: str, saved: str | None = None) -> None:
    if side == "sklearn":
        from sklearn.feature_extraction.text import TfidfVectorizer

        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
        characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    else:
        from giuria_baselines.ngrams import Ngrams

        words, characters = Ngrams("word", 1, 2), Ngrams("char", 2, 5)
    posts = pd.read_csv(train, dtype=str)
    model = make_pipeline(make_union(words, characters), LinearSVC(random_state=0))
    model.fit(posts["text"], posts["label"])
    print(model[-1].coef_.shape[1])
    if saved:
        joblib.dump(model, saved)


def svm(train: str) -> None:
    from giuria_baselines import build

    posts = pd.read_csv(train, dtype=str)
    build("svm").fit(posts["text"], posts["label"])


def label(saved: str, source: str, out: str) -> None:
    posts = pd.read_csv(source, dtype=str)
    posts.assign(label=joblib.load(saved).predict(posts["text"])).to_csv(out, index=False)


if __name__ == "__main__":
    {"fit": fit, "svm": svm, "label": label}[sys.argv[1]](*sys.argv[2:])
