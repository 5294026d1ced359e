"""Print the seconds that CountVectorizer takes on a file's texts, without start-up or reading."""

import sys
import time

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

texts = pd.read_csv(sys.argv[1], usecols=["text"])["text"].tolist()
start = time.perf_counter()
CountVectorizer().fit_transform(texts)
print(time.perf_counter() - start)
