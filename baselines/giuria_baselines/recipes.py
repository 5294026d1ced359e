"""The baselines, each a few lines on shared features. A recipe has its baseline's name, with `_` for `-`."""

from dataclasses import dataclass, field
from typing import Any

from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline

from giuria_baselines.context import Context, ContextGraph, context_sources
from giuria_baselines.domain import CrossDomain
from giuria_baselines.encoder import DEFAULT_ENCODER, SentenceEmbeddings
from giuria_baselines.lexicon import Lemmas, LexiconCounts, read_lexicon
from giuria_baselines.linear import Standardised, TunedLinear
from giuria_baselines.neural import DEFAULT_TRANSFORMER, BiLSTM, Transformer
from giuria_baselines.ngrams import Ngrams
from giuria_baselines.registry import Options, find_baseline, installed_pipeline, require_extra
from giuria_baselines.stack import Stack
from giuria_baselines.surface import SurfaceCounts
from giuria_baselines.syntax import SyntaxProfile, Tags
from giuria_baselines.trivial import Coin, Majority
from giuria_baselines.vectors import WordVectors


@dataclass(frozen=True)
class Setting:
    """What a recipe may know beside the training posts."""

    language: str = "it"
    metric: str = "macro_f1"
    options: Options = field(default_factory=Options)
    context: Context = field(default_factory=Context)


def build(name: str, setting: Setting | None = None) -> Any:
    """The untrained estimator of a baseline."""
    require_extra(find_baseline(name).extra)
    return globals()[name.replace("-", "_")](setting or Setting())


def _linear(setting: Setting, *features: Any, **head: Any) -> Pipeline:
    return make_pipeline(*features, TunedLinear(metric=setting.metric, seed=setting.options.seed, **head))


def majority(setting: Setting) -> Majority:
    return Majority()


def random(setting: Setting) -> Coin:
    return Coin(setting.options.seed)


def unigrams(setting: Setting) -> Pipeline:
    return _linear(setting, Ngrams("word", binary=True))


def word_ngrams(setting: Setting) -> Pipeline:
    return _linear(setting, Ngrams("token", 1, 3, min_posts=2))


def char_ngrams(setting: Setting) -> Pipeline:
    return _linear(setting, Ngrams("char", 2, 5, min_posts=2))


def lemmas(setting: Setting) -> Pipeline:
    return _linear(setting, Lemmas(setting.language), Ngrams("token", 1, 2, min_posts=2))


def svm(setting: Setting) -> Pipeline:
    features = FeatureUnion(
        [("word", Ngrams("token", 1, 2, min_posts=2)), ("char", Ngrams("char", 2, 5, min_posts=2))]
    )
    return _linear(setting, features, naive_bayes=True)


def surface(setting: Setting) -> Pipeline:
    features: list[tuple[str, Any]] = [("count", SurfaceCounts())]
    if setting.options.lexicon:
        features.append(("lexicon", LexiconCounts(read_lexicon(setting.options.lexicon), setting.language)))
    return _linear(setting, FeatureUnion(features), Standardised())


def context_graph(setting: Setting) -> ContextGraph:
    sources = context_sources(setting.context, setting.options.seed)
    return ContextGraph(svm(setting), sources, metric=setting.metric)


def _pipeline(setting: Setting) -> str:
    return (
        setting.options.pipeline or installed_pipeline(setting.language) or f"{setting.language}_core_news_md"
    )


def pos_ngrams(setting: Setting) -> Pipeline:
    return _linear(setting, Tags(_pipeline(setting)), Ngrams("token", 1, 4, min_posts=2))


def syntax_profile(setting: Setting) -> Pipeline:
    return _linear(setting, SyntaxProfile(_pipeline(setting)), Standardised())


def _dense(setting: Setting, features: Any) -> Pipeline:
    return _linear(setting, features, Standardised(), loss="logistic", costs=(0.3, 1, 3, 10, 30))


def _embeddings(setting: Setting) -> SentenceEmbeddings:
    return SentenceEmbeddings(setting.options.model or DEFAULT_ENCODER)


def encoder(setting: Setting) -> Pipeline:
    return _dense(setting, _embeddings(setting))


def ensemble(setting: Setting) -> Stack:
    return Stack([encoder(setting), svm(setting)], metric=setting.metric)


def cross_domain(setting: Setting) -> CrossDomain:
    return CrossDomain(
        ensemble(setting), _embeddings(setting), metric=setting.metric, seed=setting.options.seed
    )


def _vectors(setting: Setting) -> WordVectors:
    return WordVectors(setting.options.vectors, seed=setting.options.seed)


def word_vectors(setting: Setting) -> Pipeline:
    return _dense(setting, _vectors(setting))


def _descent(setting: Setting) -> dict[str, Any]:
    epochs = {"epochs": setting.options.epochs} if setting.options.epochs else {}
    return {"metric": setting.metric, "seed": setting.options.seed, **epochs}


def bilstm(setting: Setting) -> BiLSTM:
    return BiLSTM(_vectors(setting), **_descent(setting))


def transformer(setting: Setting) -> Transformer:
    return Transformer(setting.options.model or DEFAULT_TRANSFORMER, **_descent(setting))
