"""The second task: six binary items, ranked by macro-F1.

The sites stored in `fixtures` hold it. Other tests use the task of `harness`, which shows more faults.
"""

from .harness import DEV_IDS, gold_file, track, training_file

G, G2 = "110000", "100000"
R, S, Z = "100000", "111000", "000000"
SPEC = {
    "gold": G,
    "labels": {"label": {"values": [0, 1]}},
    "tracks": {name: track(title=f"Track {name.upper()}", metric="macro_f1") for name in "ab"},
    "files": {"data/train.csv": training_file([0, 1]), "gold/dev.csv": gold_file(G, DEV_IDS)},
}
"""Keywords for `Site.host` and `write_task`."""
