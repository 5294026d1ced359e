"""Gold from votes, by majority or as their distribution. What they cannot settle is listed for a person."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache

import numpy as np

from giuria_data_schema.errors import Message, excerpt, quoted, refuse
from giuria_data_schema.kinds.spelling import match_label
from giuria_data_schema.task.constraints import broken_constraints
from giuria_scorer.judgments.built_gold import BuiltGold, Decisions, Dispute, DisputeKind
from giuria_scorer.judgments.distributions import Shares, vote_shares
from giuria_scorer.judgments.model import Judgments
from giuria_scorer.judgments.off_topic import OFF_TOPIC
from giuria_scorer.judgments.reliability import (
    DEFAULT_THRESHOLD,
    Questions,
    Reliability,
    measure_reliability,
    own_questions,
)
from giuria_scorer.judgments.scheme import VOTED_KINDS, GoldKind

TOPIC_LABELS = ("no", "yes")
Votes = Mapping[str, np.ndarray]
"""By layer: the counts [item, label] of the votes that count."""
Labels = dict[str, tuple[str, ...]]
"""By item: its label on each layer."""


def build_gold(
    judgments: Judgments,
    *,
    kind: GoldKind | None = None,
    questions: Questions | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    decisions: Decisions | None = None,
    keep_questions: bool = True,
) -> BuiltGold:
    """Each layer's answer from the votes of the reliable annotators who found the item on topic.

    The `kind` is `label` for the most voted label, and `distribution` for each label's share of the votes.
    By default a layer has the kind that the scheme declares, or else `label`.

    A decision overrides a majority, and so does a test question's answer. In a distribution they count only
    where there are no votes. Call again with more `decisions` until no dispute is left: settling a tie can
    bring a broken constraint to light. Without `questions`, the test questions are those that the file of
    judgments marks.
    """
    soft = _distribution_layers(judgments, kind)
    decided = check_decisions(judgments, decisions or {})
    questions = questions or own_questions(judgments)
    annotators = measure_reliability(judgments, questions, threshold)
    trusted = np.array([annotator.kept for annotator in annotators])[judgments.annotator]
    counted = trusted & ~judgments.off_topic
    votes = {name: judgments.votes(layer, counted) for name, layer in judgments.layers.items()}
    known = _known_answers(judgments, questions) | decided
    skipped = questions.answers if questions and not keep_questions else {}
    labels, disputes, off_topic = _settle(judgments, trusted, votes, known, soft, skipped)
    labels, distributions = _with_distributions(judgments, labels, {name: votes[name] for name in soft})
    notes = [*judgments.notes, *_outvoted_notes(judgments, decided, {name: votes[name] for name in soft})]
    return BuiltGold(
        judgments.item_column,
        tuple(judgments.layers),
        labels,
        tuple(disputes),
        tuple(off_topic),
        tuple(annotator for annotator in annotators if annotator.judgments and not judgments.anonymous),
        decided,
        (*notes, *(_question_notes(judgments, questions, annotators) if questions else ())),
        judgments.read_as,
        distributions,
    )


def _distribution_layers(judgments: Judgments, kind: str | None) -> tuple[str, ...]:
    """The layers whose gold is a distribution. Refuses a kind that votes cannot give."""
    if kind is not None and kind not in VOTED_KINDS:
        cause = Message("Judgments cannot give a gold of the kind “%(kind)s”.", kind=excerpt(kind))
        raise refuse("unknown-kind", cause, Message("Use one of %(names)s.", names=quoted(VOTED_KINDS)))
    declared = {name: label.kind for name, label in judgments.scheme.items()}
    return tuple(name for name in judgments.layers if (kind or declared.get(name)) == "distribution")


def _settle(
    judgments: Judgments,
    trusted: np.ndarray,
    votes: Votes,
    known: Decisions,
    soft: Collection[str],
    skipped: Collection[str],
) -> tuple[Labels, list[Dispute], list[str]]:
    """The settled items' labels, the disputes, and the items that are off topic.

    `trusted` is a mask [entry]. On a `soft` layer whose votes differ, a settled item's label is "".
    """
    layers = tuple(votes)
    topic_cells = (2 * judgments.item + judgments.off_topic)[trusted]
    topic_votes = np.bincount(topic_cells, minlength=2 * len(judgments.items)).reshape(-1, 2).tolist()
    chosen = [_chosen_labels(judgments, name, votes[name], known, name in soft) for name in layers]
    has_no_votes = np.column_stack([votes[name].sum(axis=1) == 0 for name in layers]).tolist()
    complete_and_check = cache(
        lambda row, unjudged: _complete_and_check(
            judgments, dict(zip(layers, row, strict=True)), unjudged, soft
        )
    )

    labels, disputes, off_topic = {}, [], []
    for index, (item, *voted) in enumerate(zip(judgments.items, *chosen, strict=True)):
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
            row, doubts = complete_and_check(tuple(voted), tuple(has_no_votes[index]))
            if not doubts:
                labels[item] = row
            for layer, kind, reason in doubts:
                tally = dict(zip(judgments.layers[layer].values, votes[layer][index].tolist(), strict=True))
                choices = {label: n for label, n in tally.items() if not judgments.means_off_topic(label)}
                disputes.append(Dispute(item, layer, kind, reason, choices))
    return labels, disputes, off_topic


def _chosen_labels(
    judgments: Judgments, layer: str, votes: np.ndarray, known: Decisions, is_soft: bool
) -> list[str]:
    """Each item's known or most voted label, or "". On a soft layer, votes come first and must all agree."""
    majorities = _majority_labels(judgments.layers[layer].values, votes)
    voted_labels = np.count_nonzero(votes, axis=1).tolist()
    return [
        (label if count == 1 else "") if is_soft and count else known.get((item, layer), label)
        for item, label, count in zip(judgments.items, majorities, voted_labels, strict=True)
    ]


def _with_distributions(
    judgments: Judgments, labels: Labels, votes: Votes
) -> tuple[Labels, dict[str, dict[str, Shares]]]:
    """The labels with a distribution's cell on each layer of `votes`, and those layers' shares by item."""
    if not votes:
        return labels, {}
    rows = [index for index, item in enumerate(judgments.items) if item in labels]
    columns = {name: [row[place] for row in labels.values()] for place, name in enumerate(judgments.layers)}
    distributions = {}
    for name, counts in votes.items():
        shares, columns[name] = vote_shares(judgments, name, counts[rows], columns[name])
        distributions[name] = dict(zip(labels, shares, strict=True))
    return dict(zip(labels, zip(*columns.values(), strict=True), strict=True)), distributions


def _outvoted_notes(judgments: Judgments, decided: Decisions, votes: Votes) -> list[Message]:
    """A note on the decisions that do not count, because their layer is one of `votes` and has some."""
    rows = {item: row for row, item in enumerate(judgments.items)} if votes and decided else {}
    count = sum(layer in votes and bool(votes[layer][rows[item]].any()) for item, layer in decided)
    note = Message("A distribution keeps the votes, so these decisions do not count: %(count)s.", count=count)
    return [note] if count else []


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
    judgments: Judgments, row: dict[str, str], unjudged: tuple[bool, ...], soft: Collection[str]
) -> tuple[tuple[str, ...], list[tuple[str, DisputeKind, Message]]]:
    """An item's labels with those that the scheme implies filled in, and the layers that are in dispute.

    `row` has a label, or "", for each layer, and `unjudged` says which layers got no vote. The votes of a
    `soft` layer neither tie nor break a constraint.
    """
    scheme = judgments.scheme
    doubts: list[tuple[str, DisputeKind, Message]] = []
    for (name, layer), no_votes in zip(judgments.layers.items(), unjudged, strict=True):
        if row[name] or (name in soft and not no_votes):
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
    hard = {name: label for name, label in row.items() if name not in soft}
    for reason in broken_constraints(scheme, hard):
        # A rule cannot break without one of its own layers, which finds them without parsing the rule.
        involved = [name for name in hard if reason not in broken_constraints(scheme, hard | {name: ""})]
        listed = {name for name, _, _ in doubts}
        doubts += [(name, "constraint", reason) for name in involved if name not in listed]
    return tuple(row.values()), doubts
