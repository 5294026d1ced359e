"""What a column is likely to hold, by its name."""

import re
from collections.abc import Sequence

from giuria_scorer.inputs.column_names import find_name, loose_name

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
    map(loose_name, (*TEXT_NAMES, "labelled_by", "created_at", "updated_at", "started_at", "data"))
)
_BOOKKEEPING = re.compile(
    r"(.* )?(id|url|ip|\w+seconds"
    r"|(work|lead|start|end)time|comments?|notes?|remarks?|comment[oi]|batch|split|time|timestamp|date|duration|seconds"
    r"|secs?|ms|confidence|trust|gold|majority|final|attempt|round|version|order|position|page|session)"
    r"|(gold|golden|majority|final) .*"
)
_POST_OR_LINK = re.compile(r"(.* )?(comment|commento|url)")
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
    return loose_name(name) in _NEVER_LABELS or bool(_BOOKKEEPING.fullmatch(words_of(name)))


def may_identify_item(name: str) -> bool:
    """Whether a column that is not named like an id may hold the items. A `comment` is a note or the post."""
    return bool(_POST_OR_LINK.fullmatch(words_of(name))) or not is_bookkeeping(name)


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
    stem = re.fullmatch(r"(\D+)\d+", loose_name(name))
    return stem is not None and stem[1] in (*_ROLES, "a", "ann", "annot", "r", "j", "w", "person", "user")
