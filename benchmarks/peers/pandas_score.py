"""The script that organisers write: pandas_score.py GOLD RUN prints the macro-F1."""

import sys

import pandas as pd
from sklearn.metrics import f1_score

gold, run = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2])
both = gold.merge(run, on="id", suffixes=("_gold", "_run"))
print(f1_score(both["label_gold"], both["label_run"], average="macro"))
