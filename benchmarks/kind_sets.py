"""A gold and a run of each kind of answer: a real campaign's if it is beside the checkout, or synthetic."""

import csv
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

CAMPAIGNS = Path(__file__).resolve().parents[2] / "shared/data/kinds"
TOXICITY = ("homophobia", "obscene", "insult", "racism", "misogyny", "xenophobia")
ENTITIES = ("corporation", "creative-work", "group", "location", "person", "product")

Answer = Sequence[str]
"""An item's cells, or for tags its lines in a CoNLL file."""


@dataclass(frozen=True)
class KindSet:
    """The answers of a gold and of a run, in the same order."""

    kind: str
    columns: Sequence[str]
    gold: Sequence[Answer]
    run: Sequence[Answer]
    source: str

    def options(self) -> list[str]:
        """What `giuria score` needs to read these files without a task."""
        if self.kind == "joint":
            return [*(f"--label={column}" for column in self.columns), "--metric=joint:macro_f1"]
        return ["--kind", self.kind, *(["--metric=js_distance"] if self.kind == "distribution" else [])]

    def repeated(self, times: int) -> "KindSet":
        """The items so many times over. Predicted numbers are made distinct, as those of a large run are."""
        rng = np.random.default_rng(0)
        run = [self.varied(answer, rng) for answer in [*self.run] * times]
        return replace(self, gold=[*self.gold] * times, run=run)

    def rival(self, seed: int) -> list[Answer]:
        """A synthetic run that has the gold's answer for some items, and otherwise this run's."""
        rng = np.random.default_rng(seed)
        right = rng.random(len(self.run)) < rng.uniform(0, 0.3)
        pairs = zip(self.gold, self.run, right, strict=True)
        return [gold if is_right else self.varied(run, rng) for gold, run, is_right in pairs]

    def varied(self, answer: Answer, rng: np.random.Generator) -> Answer:
        """The answer with a little noise, if it is made of real numbers."""
        if self.kind == "number":
            return [f"{float(answer[0]) + rng.normal(0, 0.01):.6f}"]
        if self.kind == "distribution":
            shares = [share + rng.random() / 100 for share in json.loads(answer[0])]
            return [json.dumps([round(share / sum(shares), 8) for share in shares])]
        return answer

    def write(self, folder: Path, name: str, answers: Sequence[Answer]) -> Path:
        path = folder / f"{name}.{'conll' if self.kind == 'tags' else 'csv'}"
        with path.open("w", encoding="utf-8", newline="") as file:
            if self.kind == "tags":
                file.writelines("\n".join(lines) + "\n\n" for lines in answers)
            else:
                rows = ([f"i{at}", *cells] for at, cells in enumerate(answers))
                csv.writer(file, lineterminator="\n").writerows([["id", *self.columns], *rows])
        return path


def _real_answers(path: Path, columns: Sequence[str]) -> list[Answer]:
    """The answers of a campaign's file, in the order of their ids."""
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".conll":
        items = (item.splitlines() for item in text.strip().split("\n\n"))
        return [["\t".join(line.split()) for line in lines] for lines in items]
    if path.suffix == ".jsonl":
        rows = [
            {key: json.dumps(value) for key, value in json.loads(line).items()} for line in text.splitlines()
        ]
    else:
        header = ["id", *columns] if path.suffix == ".txt" else None
        rows = list(
            csv.DictReader(text.splitlines(), header, delimiter="," if path.suffix == ".csv" else "\t")
        )
    rows.sort(key=lambda row: next(iter(row.values())).strip('"'))
    return [[row[column] for column in columns] for row in rows]


def _set(rng: np.random.Generator, item: int) -> Answer:
    return [json.dumps([value for value in TOXICITY if rng.random() < 0.1])]


def _spans(rng: np.random.Generator, item: int) -> Answer:
    start = int(rng.integers(200))
    return [json.dumps(list(range(start, start + int(rng.integers(14)))))]


def _tags(rng: np.random.Generator, item: int) -> Answer:
    tags = ["O"] * (4 + item % 30)
    at, entity = int(rng.integers(len(tags) - 1)), rng.choice(ENTITIES)
    tags[at : at + 2] = f"B-{entity}", rng.choice(["O", f"I-{entity}"])
    return [f"w{(item + at) % 997}\t{tag}" for at, tag in enumerate(tags)]


@dataclass(frozen=True)
class Campaign:
    """Where a real set lies, its size, and how to draw a synthetic answer of its shape for an item."""

    folder: str
    run: str
    columns: Sequence[str]
    items: int
    draw: Callable[[np.random.Generator, int], Answer]


KINDS = {
    "joint": Campaign(
        "ironita-b",
        "ironita18_UNITOR_2_u.tsv",
        ["irony", "sarcasm"],
        872,
        lambda rng, item: list(map(str, rng.integers(2, size=2))),
    ),
    "set": Campaign("told-br", "plain.jsonl", ["kinds"], 3_000, _set),
    "distribution": Campaign(
        "germs",
        "plain.tsv",
        [f"dist_multi_{value}" for value in range(5)],
        1_986,
        lambda rng, item: [f"{share:.8f}" for share in rng.dirichlet(np.ones(5))],
    ),
    "number": Campaign(
        "emotivita", "plain.csv", ["V"], 2_062, lambda rng, item: [f"{rng.normal(3.5, 0.6):.2f}"]
    ),
    "spans": Campaign("toxic-spans", "spacy.txt", ["spans"], 2_000, _spans),
    "tags": Campaign("wnut17", "uh_ritual.conll", ["entity"], 1_287, _tags),
}


def kind_set(kind: str, campaigns: Path = CAMPAIGNS) -> KindSet:
    """The kind's real set, or without it a synthetic one of the same size."""
    campaign = KINDS[kind]
    folder, columns = campaigns / campaign.folder, campaign.columns
    if folder.is_dir():
        files = next((folder / "gold").iterdir()), folder / "runs" / campaign.run
        (gold, run), source = (_real_answers(path, columns) for path in files), campaign.folder
    else:
        rng, source = np.random.default_rng(0), "synthetic"
        gold = [campaign.draw(rng, item) for item in range(campaign.items)]
        run = [answer if rng.random() < 0.5 else campaign.draw(rng, item) for item, answer in enumerate(gold)]
    if kind == "distribution":
        columns = ["label"]
        gold, run = ([[f"[{', '.join(cells)}]"] for cells in side] for side in (gold, run))
    return KindSet(kind, columns, gold, run, source)
