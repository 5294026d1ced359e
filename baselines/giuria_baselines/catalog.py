"""Every baseline, declared once: its name, what it needs, and the function that builds its estimator.

The commands' help and the site list the baselines without training one. So this module imports scikit-learn,
which takes a second to load, only inside those functions.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from giuria_baselines.context.description import Context
from giuria_baselines.extras import installed_pipeline, require_extra
from giuria_data_schema.errors import Message, excerpt, refuse

if TYPE_CHECKING:
    from giuria_data_schema.kinds import Kind
    from giuria_data_schema.kinds.sequences import SequenceKind


@dataclass(frozen=True)
class Options:
    """What a user may set. `seed` and `extra_train` apply to every baseline."""

    seed: int = 0
    extra_train: Sequence[Path] = ()
    model: str | None = None
    lexicon: Path | None = None
    vectors: Path | None = None
    pipeline: str | None = None
    epochs: int | None = None


@dataclass(frozen=True)
class Setting:
    """What a baseline is built from, apart from its training posts."""

    language: str = "it"
    metric: str = "macro_f1"
    options: Options = field(default_factory=Options)
    context: Context = field(default_factory=Context)
    kind: Kind | None = None
    """The track's kind of answer. None stands for a label whose values are those of the training posts."""
    label: str = "label"
    """The name of the track's label."""

    @property
    def goal(self) -> Any:
        """What decisions are tuned for: a `Goal`, or without a kind the metric's name."""
        from giuria_baselines.models.decisions import Goal

        return Goal(self.kind, self.metric) if self.kind else self.metric


Builder = Callable[[Setting], Any]
"""Returns an untrained scikit-learn estimator, with `fit(posts, answers)` and `predict(posts)`.

For the kind `label`, it takes and gives the values as text. For any other kind, it takes and gives `Answers`.
"""


@dataclass(frozen=True)
class Baseline:
    name: str
    family: str
    summary: str
    builders: dict[str, Builder] = field(repr=False)
    """By the name of each kind of answer that it can give."""
    extra: str | None = None
    """The optional dependencies that it needs: a key of `EXTRAS`."""
    pretrained: bool = False
    """Whether it always uses a model or a dictionary made elsewhere."""
    context: bool = False
    """Whether it needs a track with context."""
    options: tuple[str, ...] = ()
    """The fields of `Options` that it reads, beside `seed` and `extra_train`."""
    slow: bool = False
    """Whether it takes minutes, not seconds, for a few thousand posts on two cores."""

    def serves(self, kind: Kind) -> bool:
        """Whether it can give answers of this kind, and for several labels of each one's kind."""
        return all(one.name in self.builders for one in (kind, *kind.by_label("").values()))

    def to_dict(self) -> dict[str, Any]:
        plain = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "builders"}
        return plain | {"kinds": list(self.builders)}


BASELINES: dict[str, Baseline] = {}
"""By name, in the order of the declarations below."""


def find_baseline(name: str) -> Baseline:
    """The baseline with this name; refuses any other name with the list."""
    if name not in BASELINES:
        raise refuse(
            "unknown-baseline",
            Message("There is no baseline called “%(name)s”.", name=excerpt(name)),
            Message("Choose one of %(names)s.", names=", ".join(BASELINES)),
        )
    return BASELINES[name]


def require_kind(baseline: Baseline, kind: Kind) -> None:
    """Refuse a baseline that cannot give answers of this kind, and name those that can."""
    if baseline.serves(kind):
        return
    unfit = next(one for one in (*kind.by_label("").values(), kind) if one.name not in baseline.builders)
    if unfit.name == "joint":
        cause = Message("The baseline %(name)s cannot predict several labels together.", name=baseline.name)
    else:
        cause = Message(
            "The baseline %(name)s cannot give answers of the kind “%(kind)s”.",
            name=baseline.name,
            kind=unfit.name,
        )
    names = ", ".join(name for name, other in BASELINES.items() if other.serves(kind))
    raise refuse("unfit-kind", cause, Message("Choose one of %(names)s.", names=names))


def build(name: str, setting: Setting | None = None) -> Any:
    """A baseline's untrained estimator. Unless it gives labels, it has `answer_kind` and `label_name`."""
    found, setting = find_baseline(name), setting or Setting()
    kind = setting.kind
    if kind:
        require_kind(found, kind)
    require_extra(found.extra)
    if (kind is None or kind.name == "label") and "label" in found.builders:
        return found.builders["label"](setting)
    if kind is None:
        raise ValueError(f"The baseline {name} needs a Setting with a kind.")
    estimator = found.builders[kind.name](setting)
    estimator.answer_kind, estimator.label_name = kind, setting.label
    return estimator


def _baseline(
    name: str, family: str, summary: str, kinds: Sequence[str] = ("label",), **needs: Any
) -> Callable[[Builder], Builder]:
    """Declare the decorated function as a baseline for these kinds. `needs` are its other fields."""

    def declare(builder: Builder) -> Builder:
        BASELINES[name] = Baseline(name, family, summary, dict.fromkeys(kinds, builder), **needs)
        return builder

    return declare


def _for_kinds(name: str, *kinds: str) -> Callable[[Builder], Builder]:
    """Let the baseline `name` give these kinds of answer too, built by the decorated function."""

    def declare(builder: Builder) -> Builder:
        BASELINES[name].builders.update(dict.fromkeys(kinds, builder))
        return builder

    return declare


def _linear(setting: Setting, *features: Any, **parameters: Any) -> Any:
    """A pipeline of `features` and a `TunedLinear` with these parameters."""
    from sklearn.pipeline import make_pipeline

    from giuria_baselines.models.linear import TunedLinear

    classifier = TunedLinear(metric=setting.goal, seed=setting.options.seed, **parameters)
    return make_pipeline(*features, classifier)


def _scaled_linear(setting: Setting, features: Any, **parameters: Any) -> Any:
    """The same for dense features, which are standardised first."""
    from giuria_baselines.features.scaling import Standardised

    return _linear(setting, features, Standardised(), **parameters)


def _logistic(setting: Setting, embeddings: Any) -> Any:
    return _scaled_linear(setting, embeddings, loss="logistic", costs=(0.3, 1, 3, 10, 30))


def _tf_idf(unit: Any, shortest: int, longest: int) -> Any:
    from giuria_baselines.features.ngrams import Ngrams

    return Ngrams(unit, shortest, longest, min_posts=2)


def _words_and_characters() -> Any:
    from sklearn.pipeline import FeatureUnion

    return FeatureUnion([("word", _tf_idf("token", 1, 2)), ("char", _tf_idf("char", 2, 5))])


def _each_label(name: str, setting: Setting) -> Any:
    """For several labels, the baseline `name` built for each on its own."""
    from giuria_baselines.models.assembly import part_goals
    from giuria_baselines.models.per_kind import PerLabel

    parts = {
        label: build(name, replace(setting, kind=goal.kind, metric=goal.metric, label=label))
        for label, goal in part_goals(setting.goal).items()
    }
    return PerLabel(parts, setting.goal.kind)


def _spacy_pipeline(setting: Setting) -> str:
    language = setting.language
    return setting.options.pipeline or installed_pipeline(language) or f"{language}_core_news_md"


def _sentence_embeddings(setting: Setting) -> Any:
    from giuria_baselines.features.sentence_embeddings import DEFAULT_ENCODER, SentenceEmbeddings

    return SentenceEmbeddings(setting.options.model or DEFAULT_ENCODER)


def _word_vectors(setting: Setting) -> Any:
    from giuria_baselines.features.word_vectors import WordVectors

    return WordVectors(setting.options.vectors, seed=setting.options.seed)


def _network_parameters(setting: Setting) -> dict[str, Any]:
    epochs = {"epochs": setting.options.epochs} if setting.options.epochs else {}
    return {"metric": setting.goal, "seed": setting.options.seed, **epochs}


_CLASS_KINDS = ("label", "set", "distribution", "joint")
_TEXT_KINDS = ("spans", "tags")
_NEEDS_SPACY: dict[str, Any] = {"extra": "syntax", "pretrained": True, "options": ("pipeline",)}
_NEEDS_ENCODER: dict[str, Any] = {"extra": "neural", "pretrained": True, "options": ("model",), "slow": True}


@_baseline("majority", "Trivial", "The same typical answer for every post", (*_CLASS_KINDS, "number"))
def majority(setting: Setting) -> Any:
    from giuria_baselines.models.per_kind import all_labels
    from giuria_baselines.models.trivial import BestConstant, Majority

    kind = setting.kind
    if kind is None or (kind.name == "label" and not (kind.ordered or kind.averaged)):
        return Majority()
    if kind.name == "joint" and not all_labels(kind):
        return _each_label("majority", setting)
    return BestConstant(setting.goal)


@_for_kinds("majority", *_TEXT_KINDS)
def no_spans(setting: Setting) -> Any:
    from giuria_baselines.tagging.trivial import NoSpans

    return NoSpans(cast("SequenceKind", setting.kind))


@_baseline("memory", "Trivial", "The spans that it saw in training", (*_TEXT_KINDS, "joint"))
def memory(setting: Setting) -> Any:
    from giuria_baselines.tagging.trivial import MemoryTagger

    if setting.goal.kind.name == "joint":
        return _each_label("memory", setting)
    return MemoryTagger(cast("SequenceKind", setting.kind))


@_baseline("random", "Trivial", "Each label equally often")
def random(setting: Setting) -> Any:
    from giuria_baselines.models.trivial import RandomLabel

    return RandomLabel(setting.options.seed)


@_baseline("unigrams", "Linear SVM", "One-hot words")
def unigrams(setting: Setting) -> Any:
    from giuria_baselines.features.ngrams import Ngrams

    return _linear(setting, Ngrams("word", binary=True))


@_baseline("word-ngrams", "Linear SVM", "TF-IDF of 1 to 3 words")
def word_ngrams(setting: Setting) -> Any:
    return _linear(setting, _tf_idf("token", 1, 3))


@_baseline("char-ngrams", "Linear SVM", "TF-IDF of 2 to 5 characters")
def char_ngrams(setting: Setting) -> Any:
    return _linear(setting, _tf_idf("char", 2, 5))


@_baseline("lemmas", "Linear SVM", "TF-IDF of 1 or 2 lemmas", pretrained=True)
def lemmas(setting: Setting) -> Any:
    from giuria_baselines.features.lexicon import Lemmas

    return _linear(setting, Lemmas(setting.language), _tf_idf("token", 1, 2))


@_baseline(
    "svm", "Linear SVM", "Word and character TF-IDF with naive Bayes weights", (*_CLASS_KINDS, "number")
)
def svm(setting: Setting) -> Any:
    from sklearn.pipeline import make_pipeline

    from giuria_baselines.models.assembly import Assembly

    if setting.kind is None:
        return _linear(setting, _words_and_characters(), naive_bayes=True)
    if setting.kind.needs_texts:
        return _each_label("svm", setting)
    return make_pipeline(_words_and_characters(), Assembly(setting.options.seed).estimator(setting.goal))


@_for_kinds("svm", *_TEXT_KINDS)
def svm_tagger(setting: Setting) -> Any:
    from giuria_baselines.tagging.linear import LinearTagger

    return LinearTagger(cast("SequenceKind", setting.kind), setting.metric, seed=setting.options.seed)


@_baseline("surface", "Linear SVM", "Surface counts and lexicon categories", options=("lexicon",))
def surface(setting: Setting) -> Any:
    from sklearn.pipeline import FeatureUnion

    from giuria_baselines.features.lexicon import LexiconCounts, read_lexicon
    from giuria_baselines.features.surface import SurfaceCounts

    features: list[tuple[str, Any]] = [("count", SurfaceCounts())]
    if setting.options.lexicon:
        features.append(("lexicon", LexiconCounts(read_lexicon(setting.options.lexicon), setting.language)))
    return _scaled_linear(setting, FeatureUnion(features))


@_baseline("pos-ngrams", "Syntax", "TF-IDF of 1 to 4 parts of speech", **_NEEDS_SPACY)
def pos_ngrams(setting: Setting) -> Any:
    from giuria_baselines.features.syntax import PosTags

    return _linear(setting, PosTags(_spacy_pipeline(setting)), _tf_idf("token", 1, 4))


@_baseline("syntax-profile", "Syntax", "Parts of speech, relations, tree shape", **_NEEDS_SPACY)
def syntax_profile(setting: Setting) -> Any:
    from giuria_baselines.features.syntax import SyntaxProfile

    return _scaled_linear(setting, SyntaxProfile(_spacy_pipeline(setting)))


@_baseline("context-graph", "Context", "svm with metadata, neighbours and graphs", _CLASS_KINDS, context=True)
def context_graph(setting: Setting) -> Any:
    from sklearn.pipeline import make_pipeline

    from giuria_baselines.context.model import ContextGraph, SharedFeatures, context_sources
    from giuria_baselines.models.assembly import Assembly

    seed = setting.options.seed
    sources = context_sources(setting.context, seed)
    if setting.kind is None or setting.kind.name == "label":
        return ContextGraph(svm(setting), sources, metric=setting.goal)
    assembly = Assembly(seed, lambda text: ContextGraph(text, sources, metric=text.metric))
    return make_pipeline(SharedFeatures(_words_and_characters()), assembly.estimator(setting.goal))


@_baseline("encoder", "Cross-domain", "A linear model on sentence embeddings", **_NEEDS_ENCODER)
def encoder(setting: Setting) -> Any:
    return _logistic(setting, _sentence_embeddings(setting))


@_baseline("ensemble", "Cross-domain", "svm stacked with encoder", **_NEEDS_ENCODER)
def ensemble(setting: Setting) -> Any:
    from giuria_baselines.models.stack import Stack

    return Stack([encoder(setting), svm(setting)], metric=setting.goal)


@_baseline(
    "cross-domain", "Cross-domain", "ensemble, adapted to a new topic and class balance", **_NEEDS_ENCODER
)
def cross_domain(setting: Setting) -> Any:
    from giuria_baselines.models.cross_domain import CrossDomain

    embeddings = _sentence_embeddings(setting)
    return CrossDomain(ensemble(setting), embeddings, metric=setting.goal, seed=setting.options.seed)


@_baseline(
    "word-vectors", "Neural", "A linear model on averaged word vectors", extra="neural", options=("vectors",)
)
def word_vectors(setting: Setting) -> Any:
    return _logistic(setting, _word_vectors(setting))


@_baseline(
    "bilstm", "Neural", "A BiLSTM on word vectors", extra="neural", options=("vectors", "epochs"), slow=True
)
def bilstm(setting: Setting) -> Any:
    from giuria_baselines.models.neural import BiLSTM

    return BiLSTM(_word_vectors(setting), **_network_parameters(setting))


@_baseline(
    "transformer",
    "Neural",
    "A fine-tuned Hugging Face model",
    extra="neural",
    pretrained=True,
    options=("model", "epochs"),
    slow=True,
)
def transformer(setting: Setting) -> Any:
    from giuria_baselines.models.neural import DEFAULT_TRANSFORMER, Transformer

    return Transformer(setting.options.model or DEFAULT_TRANSFORMER, **_network_parameters(setting))
