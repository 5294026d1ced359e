"""Settling items one by one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from string import ascii_lowercase, digits

import numpy as np
from sqlalchemy import Select, select

from giuria_baselines.corpus.columns import USUAL_NAMES
from giuria_data_schema.cells import Column
from giuria_data_schema.errors import Message, excerpt
from giuria_data_schema.id_index import IdIndex
from giuria_data_schema.tables import Table
from giuria_scorer.judgments.gold import TOPIC_LABELS, check_decisions
from giuria_scorer.judgments.labels import find_name
from giuria_scorer.judgments.reading import OFF_TOPIC

from ..accounts.models import User
from ..audit.log import record
from ..database import db, transaction
from ..errors import Conflict, NotFound
from ..memory import remember
from ..tasks.campaign import Campaign
from . import sets
from .models import Decision, JudgmentSet
from .sets import Outcome

_PAGE_KEYS = "bost"
"""Back, off topic, skip and text."""


@dataclass(frozen=True)
class Question:
    """One layer of one item. `doubt` says why it needs a decision, if it does."""

    layer: str
    voters: Mapping[str, list[str]]
    """Each label that may be chosen, with the reliable annotators who gave it."""
    doubt: Message | None
    decision: str | None
    label: str | None
    """Its label in the gold, once the whole item is settled."""


def item_at(outcome: Outcome, number: int) -> str:
    """Addresses name an item by its place in the file, because its id may be any text."""
    items = outcome.judgments.items
    if not 1 <= number <= len(items) or not items[number - 1]:
        raise NotFound
    return items[number - 1]


def number_of(outcome: Outcome, item: str) -> int:
    if item not in outcome.judgments.items:
        raise NotFound(Message("Nobody judged an item “%(item)s”.", item=excerpt(item)))
    return outcome.judgments.items.index(item) + 1


def next_unsettled(outcome: Outcome, start: int = 1) -> int | None:
    """The first unsettled item from that place on, going round to the beginning."""
    unsettled = set(outcome.gold.unsettled)
    numbers = [number for number, item in enumerate(outcome.judgments.items, 1) if item in unsettled]
    return next((number for number in numbers if number >= start), numbers[0] if numbers else None)


def questions_on(outcome: Outcome, number: int) -> list[Question]:
    """Each layer of the item, and last whether it is off topic. Those in doubt come first."""
    judgments, gold, item = outcome.judgments, outcome.gold, item_at(outcome, number)
    kept = {annotator.name for annotator in gold.annotators if annotator.kept}
    entries = {
        name: entry
        for entry in np.flatnonzero(judgments.item == number - 1)
        if (name := judgments.annotators[judgments.annotator[entry]]) in kept
    }
    on_topic = {name: entry for name, entry in entries.items() if not judgments.off_topic[entry]}
    voters = {
        layer.name: {
            label: [name for name, entry in on_topic.items() if layer.codes[entry] == code]
            for code, label in enumerate(layer.values)
            if not judgments.means_off_topic(label)
        }
        for layer in judgments.layers.values()
    }
    aside = [name for name in entries if name not in on_topic]
    voters[OFF_TOPIC] = dict(zip(TOPIC_LABELS, (list(on_topic), aside), strict=True))
    doubts = {dispute.layer: dispute.reason for dispute in gold.disputes if dispute.item == item}
    labels = dict(zip(gold.layers, gold.labels.get(item, ()), strict=False))
    if not doubts:
        labels[OFF_TOPIC] = TOPIC_LABELS[item not in gold.labels]
    questions = [
        Question(layer, votes, doubts.get(layer), gold.decisions.get((item, layer)), labels.get(layer))
        for layer, votes in voters.items()
    ]
    return sorted(questions, key=lambda question: question.doubt is None)


def shortcuts(questions: Sequence[Question]) -> dict[tuple[str, str], str]:
    """A key for each label of the layers in doubt or decided: its own first character, if that is free.

    Numbering the buttons instead would make the key 1 choose the label 0.
    """
    asked = [each for each in questions if each.doubt or each.decision]
    choices = [(each.layer, label) for each in asked for label in each.voters]
    initials = {label[0].lower() for _, label in choices}
    free = set(ascii_lowercase + digits) - set(_PAGE_KEYS)
    spare = iter(sorted(free - initials - set(digits)))
    keys = {(OFF_TOPIC, "yes"): "o"}
    for layer, label in (choice for choice in choices if choice not in keys):
        own = label[0].lower() if not label[:2].isdecimal() or len(label) == 1 else ""
        keys[layer, label] = own if own in free else next(spare, "")
        free.discard(own)
    return keys


def decide(found: JudgmentSet, actor: User, item: str, layer: str, label: str | None, *, was: str) -> None:
    """Store a decision, or take it back if there is no label. `was` is the one that the actor saw."""
    settings = found.settings
    if label is not None:
        [((item, layer), label)] = check_decisions(
            sets.outcome(found).judgments, {(item, layer): label}
        ).items()
    with transaction():
        sets.lock(found)
        earlier = db.session.scalar(select(Decision).filter_by(set_id=found.id, item=item, layer=layer))
        before = earlier.label if earlier else None
        if before == label:
            return
        if (before or "") != was or found.settings != settings:
            raise changed_meanwhile()
        if earlier:
            db.session.delete(earlier)
        if label is not None:
            db.session.add(Decision(set_id=found.id, item=item, layer=layer, label=label))
        action = "judgments.undecided" if label is None else "judgments.decided"
        record(found.task_id, actor, action, set=found.id, item=item, layer=layer, label=label, was=before)


def changed_meanwhile() -> Conflict:
    cause = Message("This item was changed since you opened the page.")
    return Conflict("changed-meanwhile", cause, Message("Reload the page and try again."))


def decisions_of(found: JudgmentSet) -> Select:
    return select(Decision).filter_by(set_id=found.id).order_by(Decision.at.desc(), Decision.id.desc())


def texts_of(campaign: Campaign, outcome: Outcome, item: str) -> dict[str, str]:
    """Each text that has this id, with the file that holds it. Two files may use one id for two posts."""
    reading, wanted = outcome.reading, Column.of([item])
    sources = [
        *remember(("texts", campaign.id), campaign.content_key, lambda: list(_task_texts(campaign))),
        *remember(
            ("judged texts", reading.file, reading.name, outcome.judgments.item_column),
            None,
            partial(_own_texts, outcome),
        ),
    ]
    texts: dict[str, str] = {}
    for name, ids, cells in sources:
        if (row := int(ids.find(wanted)[0])) >= 0 and cells[row]:
            texts.setdefault(cells[row], name)
    return texts


Texts = tuple[str, IdIndex, Column]


def _indexed(table: Table, ids: str, texts: str) -> Texts:
    return table.name, IdIndex(table.column(ids)), table.column(texts)


def _task_texts(campaign: Campaign) -> Iterator[Texts]:
    spec, columns = campaign.spec, campaign.spec.columns
    paths = [split.items for _, _, split in spec.splits()]
    paths += [path for track in spec.tracks.values() for path in track.train]
    for table in map(campaign.package.table, dict.fromkeys(paths)):
        if table.find(columns.id) and table.find(columns.text):
            yield _indexed(table, columns.id, columns.text)


def _own_texts(outcome: Outcome) -> list[Texts]:
    """Annotation sheets often carry the text beside the judgments. Their comments are the annotators'."""
    table = outcome.reading.table()
    column = find_name((name for name in USUAL_NAMES["text"].split() if name != "comment"), table.header)
    return [_indexed(table, outcome.judgments.item_column, column)] if column else []
