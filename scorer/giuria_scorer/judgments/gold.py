"""Gold by majority. What the votes cannot settle is listed for a person to decide."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from giuria_data_schema.errors import Message, excerpt, quoted, refuse
from giuria_data_schema.kinds.spelling import match_label
from giuria_data_schema.task.constraints import broken_constraints
from giuria_scorer.judgments.built_gold import BuiltGold, Decisions, Dispute, DisputeKind
from giuria_scorer.judgments.model import Judgments
from giuria_scorer.judgments.off_topic import OFF_TOPIC
from giuria_scorer.judgments.reliability import (
    DEFAULT_THRESHOLD,
    Questions,
    Reliability,
    measure_reliability,
    own_questions,
)

TOPIC_LABELS = ("no", "yes")


def build_gold(
    judgments: Judgments,
    *,
    questions: Questions | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    decisions: Decisions | None = None,
    keep_questions: bool = True,
) -> BuiltGold:
    """Each layer's most voted label, among the reliable annotators who found the item on topic.

    A decision overrides the votes, and so does a test question's answer. Call again with more `decisions`
    until no dispute is left: settling a tie can bring a broken constraint to light. Without `questions`,
    the test questions are those that the file of judgments marks.
    """
    decided = check_decisions(judgments, decisions or {})
    questions = questions or own_questions(judgments)
    annotators = measure_reliability(judgments, questions, threshold)
    trusted = np.array([annotator.kept for annotator in annotators])[judgments.annotator]
    topic_cells = (2 * judgments.item + judgments.off_topic)[trusted]
    topic_votes = np.bincount(topic_cells, minlength=2 * len(judgments.items)).reshape(-1, 2).tolist()
    layers = tuple(judgments.layers)
    votes = [judgments.votes(layer, trusted & ~judgments.off_topic) for layer in judgments.layers.values()]
    majorities = [
        _majority_labels(layer.values, v) for layer, v in zip(judgments.layers.values(), votes, strict=True)
    ]
    known = _known_answers(judgments, questions) | decided
    skipped = questions.answers if questions and not keep_questions else {}
    complete_and_check = cache(
        lambda row, unjudged: _complete_and_check(judgments, dict(zip(layers, row, strict=True)), unjudged)
    )
    has_no_votes = np.column_stack([layer_votes.sum(axis=1) == 0 for layer_votes in votes]).tolist()

    labels, disputes, off_topic = {}, [], []
    for index, (item, *voted) in enumerate(zip(judgments.items, *majorities, strict=True)):
        if not item or item in skipped:
            continue
        on, off = topic_votes[index]
        topic = known.get((item, OFF_TOPIC))
        if topic == "yes" or (topic is None and off > on):
            off_topic.append(item)
        elif topic is None and off == on > 0:
            reason = Message("As many annotators found it off topic as did not.")
            disputes.append(Dispute(item, OFF_TOPIC, "tie", reason, {"no": on, "yes": off}))
        else:
            row = tuple(known.get((item, layer), label) for layer, label in zip(layers, voted, strict=True))
            row, doubts = complete_and_check(row, tuple(has_no_votes[index]))
            if not doubts:
                labels[item] = row
            for layer, kind, reason in doubts:
                counts = votes[layers.index(layer)][index].tolist()
                tally = dict(zip(judgments.layers[layer].values, counts, strict=True))
                choices = {label: n for label, n in tally.items() if not judgments.means_off_topic(label)}
                disputes.append(Dispute(item, layer, kind, reason, choices))

    listed = tuple(annotator for annotator in annotators if annotator.judgments and not judgments.anonymous)
    return BuiltGold(
        judgments.item_column,
        layers,
        labels,
        tuple(disputes),
        tuple(off_topic),
        listed,
        decided,
        (*judgments.notes, *(_question_notes(judgments, questions, annotators) if questions else ())),
        judgments.read_as,
    )


def _question_notes(
    judgments: Judgments, questions: Questions, annotators: Sequence[Reliability]
) -> list[Message]:
    """Where the test questions' answers came from, who answered none, and which nobody answered."""
    notes = []
    if questions.column:
        note = Message(
            "The test questions of “%(layer)s” have their answers in “%(column)s”.",
            layer=excerpt(questions.layer),
            column=excerpt(questions.column),
        )
        notes.append(note)
    if untested := [each.name for each in annotators if each.judgments and not each.answered]:
        notes.append(Message("Kept, but answered no test question: %(names)s.", names=quoted(untested)))
    if unasked := sorted(questions.answers.keys() - set(judgments.items)):
        notes.append(Message("Test questions that nobody judged: %(items)s.", items=quoted(unasked)))
    return notes


def check_decisions(judgments: Judgments, decisions: Decisions) -> dict[tuple[str, str], str]:
    """The decisions in the judgments' own spelling. Refuses an unknown item, layer or label."""
    items = set(judgments.items) if decisions else set()
    checked = {}
    for (item, layer), label in decisions.items():
        if item not in items:
            raise refuse(
                "unknown-item",
                Message("There is a decision on “%(item)s”, which nobody judged.", item=excerpt(item)),
                Message("Spreadsheets round long ids: import that column as text."),
            )
        if judgments.means_off_topic(label):
            checked[item, OFF_TOPIC] = "yes"
            continue
        if not layer and len(judgments.layers) == 1:
            [layer] = judgments.layers
        name = OFF_TOPIC if judgments.means_off_topic(layer) else judgments.layer(layer).name
        values = TOPIC_LABELS if name == OFF_TOPIC else judgments.layers[name].values
        code = match_label(label, values)
        if code is None:
            raise refuse(
                "unknown-label",
                Message(
                    "The decision on “%(item)s” is “%(label)s”, which is not a label of “%(layer)s”.",
                    item=excerpt(item),
                    label=excerpt(label),
                    layer=excerpt(name),
                ),
                Message("Use one of %(names)s.", names=quoted([*values, "off topic"])),
            )
        checked[item, name] = values[code]
    return checked


def _majority_labels(values: tuple[str, ...], votes: np.ndarray) -> list[str]:
    """Each item's most voted label, from vote counts [item, label], or "" where no single label leads."""
    most = votes.max(axis=1, initial=0, keepdims=True)
    leading = (votes == most) & (most > 0)
    codes = np.where(leading.sum(axis=1) == 1, leading @ np.arange(len(values)), -1)
    return np.array([*values, ""], object)[codes].tolist()


def _known_answers(judgments: Judgments, questions: Questions | None) -> dict[tuple[str, str], str]:
    """The test questions' right answers, in the form of decisions: (item, layer) -> label."""
    known = {}
    for item, answer in questions.answers.items() if questions else ():
        is_off_topic = judgments.means_off_topic(answer)
        known[item, OFF_TOPIC] = TOPIC_LABELS[is_off_topic]
        if questions and not is_off_topic:
            known[item, questions.layer] = answer
    return known


def _complete_and_check(
    judgments: Judgments, row: dict[str, str], unjudged: tuple[bool, ...]
) -> tuple[tuple[str, ...], list[tuple[str, DisputeKind, Message]]]:
    """An item's labels with those that the scheme implies filled in, and the layers that are in dispute.

    `row` has a label, or "", for each layer, and `unjudged` says which layers got no vote.
    """
    scheme = judgments.scheme
    doubts: list[tuple[str, DisputeKind, Message]] = []
    for (name, layer), no_votes in zip(judgments.layers.items(), unjudged, strict=True):
        if row[name]:
            continue
        if not no_votes:
            doubts.append((name, "tie", Message("The votes are tied.")))
            continue
        # Annotators skip a question that the scheme answers, such as the intensity of a harmless post.
        allowed = [value for value in layer.values if not broken_constraints(scheme, row | {name: value})]
        if len(allowed) == 1 < len(layer.values):
            row[name] = allowed[0]
        else:
            doubts.append((name, "unjudged", Message("No reliable annotator judged it.")))
    for reason in broken_constraints(scheme, row):
        # A rule cannot break without one of its own layers, which finds them without parsing the rule.
        involved = [name for name in row if reason not in broken_constraints(scheme, row | {name: ""})]
        listed = {name for name, _, _ in doubts}
        doubts += [(name, "constraint", reason) for name in involved if name not in listed]
    return tuple(row.values()), doubts
