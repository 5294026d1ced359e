"""What a column is likely to hold, by its name and by its cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from giuria_data_schema.kinds.spelling import MISSING, label_key
from giuria_data_schema.tables.cells import Column
from giuria_data_schema.tables.table import Table
from giuria_scorer.judgments.labels import LONGEST_LABEL, MOST_LABELS, find_name, name_key
from giuria_scorer.judgments.missing import is_missing_sign

ITEM_NAMES = ("item", "item_id", "unit_id", "id", "tweet_id", "post_id", "comment_id", "text_id", "unit")
_ROLES = (
    *("annotator", "worker", "rater", "coder", "judge", "annotatore", "contributor", "labeler", "labeller"),
    *("turker", "evaluator", "assessor"),
)
ANNOTATOR_NAMES = (
    *(role + suffix for role in _ROLES for suffix in ("", "_id", "_name", "_email")),
    *("completed_by", "annotated_by"),
)
USER_NAMES = ("user", "user_id", "username", "utente", "participant", "participant_id", "reviewer", "who")
"""These may name the annotator, or the author of a post."""
LAYER_NAMES = ("layer", "question", "dimension")
TEXT_NAMES = (
    *("text", "anonymized_text", "full_text", "testo", "tweet", "tweet_text", "body", "content", "message"),
    *("post", "sentence"),
)
_NEVER_LABELS = frozenset(
    map(name_key, (*TEXT_NAMES, "labelled_by", "created_at", "updated_at", "started_at", "data"))
)
_ROWS_WITH_SLIPS = 30
_SAMPLE = 1000
_BOOKKEEPING = re.compile(
    r"(.* )?(id|url|ip|\w+seconds"
    r"|(work|lead|start|end)time|comments?|notes?|remarks?|comment[oi]|batch|split|time|timestamp|date|duration|seconds"
    r"|secs?|ms|confidence|trust|gold|majority|final|attempt|round|version|order|position|page|session)"
    r"|(gold|golden|majority|final) .*"
)
_ID = re.compile(r"(.* )?(\w?|uu|doc|msg|hit|task|pair|sent)id|id .*|id(tweet|twitter|post)")
_ABOUT_ITEM = re.compile(
    r"(.* )?(lang|language|lingua|domain|dataset|year|length|count|total|sum|mean|average|avg|median|std"
    r"|agreement|disagreement|entropy|consensus|adjudicated|truth|aggregated?|prediction|fold|index"
    r"|retweets?|likes|verified|platform|votes|annotators|raters|verdict|decision|resolved)"
    r"|(n|num|number|hard|soft|true|aggregated?|mean|avg|total) .*|label|class|etichetta|n"
)
_QUESTION = re.compile(
    r"(is|has) .*|hs|hate( speech|ful)?|iron(y|ic)|sentiment|stance|intensity|target"
    r"|(sarcas|stereotyp|aggressiv|offensiv|toxic|misogyn|sexis|racis|abusiv)\w*"
)


def words_of(name: str) -> str:
    """A column's name as lower-case words: `WorkTimeInSeconds` is `work time in seconds`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def is_bookkeeping(name: str) -> bool:
    """Whether the name is that of a text, an id, a time, a note or a gold label, and so of no judgment."""
    return name_key(name) in _NEVER_LABELS or bool(_BOOKKEEPING.fullmatch(words_of(name)))


def describes_item(name: str) -> bool:
    """Whether the name is that of a fact about the item or of an aggregate, and so of no annotator."""
    return bool(_ABOUT_ITEM.fullmatch(words_of(name)))


def names_a_question(name: str) -> bool:
    """Whether the name is that of something judged, such as `irony` or `is_spam`, and not of who judged."""
    return bool(_QUESTION.fullmatch(words_of(name)))


def annotator_column(header: Sequence[str]) -> str | None:
    """The column with a name such as `annotator`, `worker_id` or `ASSIGNMENT:worker_id`."""
    endings = tuple(f" {role} id" for role in _ROLES)
    longer = [name for name in header if words_of(name).endswith(endings)]
    return find_name(ANNOTATOR_NAMES, header) or (longer[0] if len(longer) == 1 else None)


def is_id_name(name: str) -> bool:
    return bool(_ID.fullmatch(words_of(name)) or find_name(ITEM_NAMES, [name]))


def names_annotators(name: str) -> bool:
    """Whether one of the name's words is such as `annotators` or `rater`."""
    return any(word.removesuffix("s") in _ROLES for word in words_of(name).split())


def numbered_annotator(name: str) -> bool:
    """Whether the name is such as `ann1`, `rater_2` or `R3`."""
    stem = re.fullmatch(r"(\D+)\d+", name_key(name))
    return stem is not None and stem[1] in (*_ROLES, "a", "ann", "annot", "r", "j", "w", "person", "user")


def titled_columns(table: Table) -> list[str]:
    written = zip(table.header, table.layout.header, strict=True)
    return [column for column, title in written if title.strip() and not title.startswith("Unnamed:")]


@dataclass(frozen=True)
class Profile:
    """A table with each column's distinct cells, which are found once, when first needed."""

    table: Table
    _distinct: dict[str, tuple[list[str], np.ndarray]] = field(default_factory=dict)

    def distinct(self, name: str) -> tuple[list[str], np.ndarray]:
        """The column's distinct cells, and for each row its place among them."""
        if name not in self._distinct:
            cells, codes = self._column(name).factorised()
            self._distinct[name] = cells, codes.astype(np.int64)
        return self._distinct[name]

    def _column(self, name: str) -> Column:
        # By position: `id` and `ID` may both be there, and matter only if one of them is chosen.
        return self.table.columns[self.table.header.index(name)]

    def cells(self, name: str) -> list[str]:
        """The column, with one string object for each distinct cell, which makes later look-ups quick."""
        cells, codes = self.distinct(name)
        return np.array(cells, object)[codes].tolist()

    def filled(self, name: str) -> np.ndarray:
        cells, codes = self.distinct(name)
        return codes != (cells.index("") if "" in cells else -1)

    def labels(self, name: str) -> set[str]:
        """The keys of the column's labels, without the marks of a missing one."""
        keys = set(map(label_key, self.distinct(name)[0])) - MISSING
        return {key for key in keys if not is_missing_sign(key)} or keys

    def is_short(self, name: str) -> bool:
        """Whether the column has few enough distinct cells, and short enough, to be labels."""
        if name not in self._distinct and len(set(self._column(name)[:_SAMPLE])) > MOST_LABELS + 1:
            return False
        cells = self.distinct(name)[0]
        return len(cells) <= MOST_LABELS + 1 and max(map(len, cells), default=0) <= LONGEST_LABEL

    def holds_labels(self, name: str) -> bool:
        """Whether the column looks like labels, and not like text, ids or times."""
        if not self.is_short(name):
            return False
        return 0 < len(self.labels(name)) <= max(12, int(self.filled(name).sum()) // 3)

    def varies_within(self, name: str, groups: np.ndarray) -> bool:
        """Whether two rows of one group, which `groups` numbers from 0, have different labels.

        In a long table, a value that only one row has is taken for a slip and does not count.
        """
        cells, codes = self.distinct(name)
        if self.is_short(name):
            keys = list(map(label_key, cells))
            codes = np.array([keys.index(key) for key in keys], np.int64)[codes]
            uses = np.bincount(codes)
            if len(codes) >= _ROWS_WITH_SLIPS and (uses > 1).sum() > 1:
                codes, groups = codes[uses[codes] > 1], groups[uses[codes] > 1]
        return varies(codes, groups)


def varies(codes: np.ndarray, groups: np.ndarray) -> bool:
    """Whether two rows of one group have different codes."""
    one_of_group = np.zeros(groups.max(initial=0) + 1, np.int64)
    one_of_group[groups] = codes
    return bool((one_of_group[groups] != codes).any())
