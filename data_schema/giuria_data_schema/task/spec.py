"""The models of task.yaml. Field names are its keys."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any, Final, Literal
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from ..errors import Message, Problem, Refusal, excerpt, quoted, refuse
from ..kinds import Kind, LabelKind
from ..kinds.spelling import label_key, match_label
from .dates import parse_moment
from .metric_names import metric_names
from .spec_text import dump_yaml, load_yaml, validation_problems

SPEC_FILE = "task.yaml"
UNLIMITED: Final = "unlimited"
LIVE_RUNS_PER_DAY = 5
"""The daily quota of a live phase that states no quota."""
MOST_RUNS = 1_000_000
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def _name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name) or _WINDOWS_DEVICE.fullmatch(name):
        raise refuse(
            "bad-name",
            Message("“%(name)s” cannot be used in addresses and file names.", name=excerpt(name)),
            Message("Use up to 64 plain letters, digits, - and _, starting with a letter or a digit."),
        )
    return name


def package_path(path: str) -> str:
    """The path in its one spelling, if it stays inside the package on every system."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    unsafe = any(
        part.endswith((".", " ")) or _WINDOWS_DEVICE.fullmatch(part) or len(part.encode()) > 255
        for part in (parts if path.isprintable() else [".."])
    )
    if unsafe or not parts or path.startswith(("/", "\\", "~")) or re.search(r'[<>:"|?*]', path):
        raise refuse(
            "bad-path",
            Message("“%(path)s” is not a plain path inside the package.", path=excerpt(path)),
            Message("Give the path from the folder of task.yaml, such as data/train.csv."),
        )
    return "/".join(parts)


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise refuse(
            "unknown-zone",
            Message("“%(zone)s” is not a known time zone.", zone=excerpt(name)),
            Message("Use a name such as Europe/Rome or UTC."),
        ) from None
    return name


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _spelled(value: object) -> object:
    # Mappings built in Python may hold what YAML holds as text.
    return str(value) if isinstance(value, datetime) else value


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _quota(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    try:
        return validate(_lower(value))
    except ValidationError:
        raise refuse(
            "bad-value",
            Message("“%(value)s” is not a number of runs.", value=excerpt(str(value))),
            Message("Write a whole number from 1 to %(most)s, or “unlimited”.", most=MOST_RUNS),
        ) from None


Text = Annotated[str, Field(min_length=1, max_length=1000)]
Name = Annotated[str, AfterValidator(_name)]
PackagePath = Annotated[str, Field(max_length=500), AfterValidator(package_path)]
Paths = Annotated[list[PackagePath], BeforeValidator(_listed)]
Texts = Annotated[list[Text], BeforeValidator(_listed)]
Moment = Annotated[Text, BeforeValidator(_spelled)]
Quota = Annotated[Annotated[int, Field(ge=1, le=MOST_RUNS)] | Literal["unlimited"], WrapValidator(_quota)]
Word = BeforeValidator(_lower)


class _Model(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True, defer_build=True
    )


class ColumnsSpec(_Model):
    id: Text = "id"
    text: Text = "text"
    run: Texts = []


class ConstraintSpec(_Model):
    """The label has `value` whenever (`when`), only if (`only_when`) or exactly when others have theirs."""

    value: Text
    exactly_when: dict[Text, Text] = {}
    when: dict[Text, Text] = {}
    only_when: dict[Text, Text] = {}

    @property
    def condition(self) -> dict[str, str]:
        return self.exactly_when or self.when or self.only_when


class LabelSpec(_Model):
    values: Annotated[list[Text], Field(min_length=2, max_length=1000)]
    names: list[Text] = []
    ordered: bool = False
    constraints: list[ConstraintSpec] = []

    @property
    def answer_kind(self) -> Kind:
        return LabelKind(tuple(self.values))


class ContextSpec(_Model):
    posts: Paths = []
    author: Text | None = None
    time: Text | None = None
    groups: Texts = []
    edges: dict[Name, Paths] = {}

    def edge_paths(self) -> list[str]:
        return [path for paths in self.edges.values() for path in paths]


class SplitSpec(_Model):
    items: PackagePath
    gold: PackagePath | None = None
    where: dict[Text, str] = {}
    slices: Texts = []
    exclude: Texts = []


class TrackSpec(_Model):
    title: Text
    label: Text
    metric: Text = "macro_f1"
    train: Paths = []
    external_data: bool = False
    pretrained: bool = True
    context: ContextSpec | None = None
    splits: dict[Name, SplitSpec] = {}


class PhaseSpec(_Model):
    title: Text | None = None
    split: Name
    opens: Moment | None = None
    closes: Moment | None = None
    runs: Quota | None = None
    runs_per_day: Quota | None = None
    scores: Annotated[Literal["hidden", "live"], Word] = "hidden"
    counts: Annotated[Literal["all", "best", "last", "chosen"], Word] = "all"
    official: bool = True

    @property
    def total_quota(self) -> int | None:
        """The runs that a team may send to a track in the whole phase. None is no limit."""
        return self.runs if isinstance(self.runs, int) else None

    @property
    def daily_quota(self) -> int | None:
        """The runs that a team may send to a track in a day. None is no limit."""
        if self.scores == "live" and self.runs is None and self.runs_per_day is None:
            return LIVE_RUNS_PER_DAY
        return self.runs_per_day if isinstance(self.runs_per_day, int) else None


class TaskSpec(_Model):
    format: Annotated[int, Field(ge=1, le=1)] = 1
    slug: Name
    title: Text
    language: Annotated[str, Field(pattern=r"^[a-z]{2,3}([-_][a-z0-9]{2,8})*$"), Word] = "en"
    timezone: Annotated[Text, AfterValidator(_zone)] = "UTC"
    pages: dict[Text, PackagePath] = {}
    terms: PackagePath | None = None
    registration: Annotated[Literal["open", "approval"], Word] = "approval"
    columns: ColumnsSpec = Field(default_factory=ColumnsSpec)
    labels: Annotated[dict[Text, LabelSpec], Field(min_length=1)]
    tracks: dict[Name, TrackSpec] = {}
    phases: dict[Name, PhaseSpec] = {}

    def window(self, phase: str) -> tuple[datetime | None, datetime | None]:
        """When the phase opens and closes, in UTC. None is unbounded."""
        opens, closes = self.phases[phase].opens, self.phases[phase].closes
        return (
            parse_moment(opens, self.timezone) if opens else None,
            parse_moment(closes, self.timezone, end_of_day=True) if closes else None,
        )

    def kind_of(self, track: str) -> Kind:
        """The kind of the answers that the track scores."""
        return self.labels[self.tracks[track].label].answer_kind

    def splits(self) -> Iterator[tuple[str, str, SplitSpec]]:
        """Every split of every track, as (track, split, its spec)."""
        for track, track_spec in self.tracks.items():
            for split, split_spec in track_spec.splits.items():
                yield track, split, split_spec

    def opening_order(self) -> list[str]:
        """The splits that phases give out, from the first to open to the last."""
        opens = {name: self.window(name)[0] or datetime.min.replace(tzinfo=UTC) for name in self.phases}
        return list(dict.fromkeys(self.phases[name].split for name in sorted(opens, key=opens.__getitem__)))

    def splits_out_during(self, split: str) -> set[str]:
        """The splits that participants have while this one's gold still counts, itself included.

        It counts until its last official or hidden phase closes or, if it has none, its last phase.
        """
        own = [name for name, phase in self.phases.items() if phase.split == split]
        serious = [name for name in own if self.phases[name].official or self.phases[name].scores == "hidden"]
        ends = [self.window(name)[1] for name in serious or own]
        out = {split}
        for name, phase in self.phases.items():
            opens = self.window(name)[0]
            if any(opens is None or end is None or opens < end for end in ends):
                out.add(phase.split)
        return out

    def public_paths(self) -> set[str]:
        """The files that participants get."""
        paths = {*self.pages.values(), *filter(None, [self.terms])}
        for track in self.tracks.values():
            paths.update(track.train, (split.items for split in track.splits.values()))
            if track.context:
                paths.update(track.context.posts, track.context.edge_paths())
        return paths

    def training_paths(self) -> list[str]:
        return list(dict.fromkeys(path for track in self.tracks.values() for path in track.train))

    def gold_paths(self) -> set[str]:
        return {split.gold for _, _, split in self.splits() if split.gold}

    def paths(self) -> set[str]:
        return self.public_paths() | self.gold_paths()

    def to_dict(self) -> dict[str, Any]:
        given = self.model_dump(exclude_defaults=True)
        stated = {"format": self.format, "slug": self.slug, "title": self.title, "language": self.language}
        return {**stated, "timezone": self.timezone, **given}


def parse_spec(source: str | Mapping[str, Any]) -> TaskSpec:
    """The task that YAML text or a mapping describes, or a Refusal that lists all its problems."""
    content, lines = load_yaml(source, SPEC_FILE) if isinstance(source, str) else (source, {})
    try:
        spec = TaskSpec.model_validate(_without_blanks(content))
    except ValidationError as error:
        raise Refusal(*validation_problems(error, lines, _known_keys()), source=SPEC_FILE) from None
    problems = [
        Problem(
            code,
            Message("%(key)s: %(cause)s", key=excerpt(".".join(key), 120), cause=cause),
            fix,
            lines=(lines[key],) if key in lines else (),
        )
        for rule in _RULES
        for key, code, cause, fix in rule(spec)
    ]
    if problems:
        raise Refusal(*problems, source=SPEC_FILE)
    return spec


def dump_spec(spec: TaskSpec) -> str:
    return dump_yaml(spec.to_dict())


def _without_blanks(content: Any, parent: str = "") -> Any:
    """A key with no value counts as absent, except in a filter, where it asks for blank cells."""
    if not isinstance(content, Mapping):
        return content
    if parent == "where":
        return {key: "" if value is None else value for key, value in content.items()}
    given = {
        key: value for key, value in content.items() if value not in (None, "") or key not in _known_keys()
    }
    return {key: _without_blanks(value, key) for key, value in given.items()}


@cache
def _known_keys() -> set[str]:
    return {key for model in _Model.__subclasses__() for key in model.model_fields}


_Flaws = Iterator[tuple[tuple[str, ...], str, Message, Message | None]]


def _unknown(name: str, known: Mapping[str, object] | list[str]) -> tuple[str, Message, Message]:
    cause = Message("“%(name)s” is not declared.", name=excerpt(name))
    return "undeclared", cause, Message("Use one of %(names)s.", names=quoted(known))


def _label_flaws(spec: TaskSpec) -> _Flaws:
    for name, label in spec.labels.items():
        if len(set(map(label_key, label.values))) < len(label.values):
            cause = Message("Two values are the same, or differ only in letter case or number format.")
            yield ("labels", name, "values"), "repeated-value", cause, None
        if label.names and len(label.names) != len(label.values):
            cause = Message("There must be one name for each value.")
            yield ("labels", name, "names"), "names-and-values", cause, None
        key = ("labels", name, "constraints")
        for rule in label.constraints:
            if sum(map(bool, (rule.exactly_when, rule.when, rule.only_when))) != 1:
                cause = Message("A constraint needs exactly one of exactly_when, when and only_when.")
                yield key, "bad-constraint", cause, None
            for other, value in [(name, rule.value), *rule.condition.items()]:
                if other not in spec.labels:
                    yield key, *_unknown(other, spec.labels)
                elif match_label(value, spec.labels[other].values) is None:
                    yield key, *_unknown(value, spec.labels[other].values)


def _track_flaws(spec: TaskSpec) -> _Flaws:
    for name, track in spec.tracks.items():
        if track.label not in spec.labels:
            yield ("tracks", name, "label"), *_unknown(track.label, spec.labels)
            continue
        metrics = metric_names(spec.labels[track.label].answer_kind)
        if track.metric not in metrics:
            yield ("tracks", name, "metric"), *_unknown(track.metric, metrics)
        if spec.columns.run and not {spec.columns.id, track.label} <= set(spec.columns.run):
            cause = Message("The list must hold %(names)s.", names=quoted([spec.columns.id, track.label]))
            yield ("columns", "run"), "run-columns", cause, None


def _phase_flaws(spec: TaskSpec) -> _Flaws:
    splits = list(dict.fromkeys(split for _, split, _ in spec.splits()))
    for name, phase in spec.phases.items():
        if phase.split not in splits:
            yield ("phases", name, "split"), *_unknown(phase.split, splits)
        try:
            opens, closes = spec.window(name)
        except Refusal as refusal:
            problem = refusal.problems[0]
            yield ("phases", name), problem.code, problem.cause, problem.fix
            continue
        if opens and closes and closes <= opens:
            yield ("phases", name), "closes-first", Message("The phase must close after it opens."), None


def _name_flaws(spec: TaskSpec) -> _Flaws:
    # Windows and macOS would hold these names and paths in one file.
    groups = {
        "tracks": set(spec.tracks),
        "phases": set(spec.phases),
        "labels": [*spec.labels, spec.columns.id, spec.columns.text],
        "splits": {split for _, split, _ in spec.splits()},
        "paths": [*spec.paths(), SPEC_FILE],
    }
    for group, names in groups.items():
        repeated = sorted(name for name, count in Counter(map(str.casefold, names)).items() if count > 1)
        if repeated:
            cause = Message("%(names)s is used for two things, letter case aside.", names=quoted(repeated))
            yield (group,), "repeated-name", cause, Message("Rename one of them.")
    for path in sorted(spec.public_paths() & spec.gold_paths()):
        cause = Message("%(path)s is a gold file, and participants would get it.", path=path)
        yield ("tracks",), "gold-exposed", cause, Message("Give participants a file without the labels.")


_RULES: tuple[Callable[[TaskSpec], _Flaws], ...] = (_label_flaws, _track_flaws, _phase_flaws, _name_flaws)
