"""The script that organisers write: pandas_score.py GOLD RUN ID_TYPE prints the macro-F1.

With ID_TYPE str it keeps ids as text, as Giuria does. With int64 it is quicker, but takes 007 for 7.
"""

import sys

import pandas as pd
from sklearn.metrics import f1_score

gold, run = (pd.read_csv(path, dtype={"id": sys.argv[3]}) for path in sys.argv[1:3])
both = gold.merge(run, on="id", suffixes=("_gold", "_run"))
print(f1_score(both["label_gold"], both["label_run"], average="macro"))
