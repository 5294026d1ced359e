"""Which baselines there are and what each needs. Light to import: `recipes` builds the estimators."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from giuria_data_schema.errors import Message, Refusal, excerpt, refuse

if TYPE_CHECKING:
    from giuria_data_schema.package import Task

EXTRAS = {"syntax": ("spacy",), "neural": ("torch", "transformers", "gensim")}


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
class Baseline:
    name: str
    family: str
    summary: str
    extra: str | None = None
    pretrained: bool = False  # always uses a model or a dictionary made elsewhere
    context: bool = False
    options: tuple[str, ...] = ()
    slow: bool = False  # minutes, not seconds, for a few thousand posts on two cores


BASELINES = {
    baseline.name: baseline
    for baseline in (
        Baseline("majority", "Trivial", "The commonest training label"),
        Baseline("random", "Trivial", "Each label equally often"),
        Baseline("unigrams", "Linear SVM", "One-hot words"),
        Baseline("word-ngrams", "Linear SVM", "TF-IDF of 1 to 3 words"),
        Baseline("char-ngrams", "Linear SVM", "TF-IDF of 2 to 5 characters"),
        Baseline("lemmas", "Linear SVM", "TF-IDF of 1 or 2 lemmas", pretrained=True),
        Baseline("svm", "Linear SVM", "Word and character TF-IDF with naive Bayes weights"),
        Baseline("surface", "Linear SVM", "Surface counts and lexicon categories", options=("lexicon",)),
        Baseline(
            "pos-ngrams", "Syntax", "TF-IDF of 1 to 4 parts of speech", "syntax", True, options=("pipeline",)
        ),
        Baseline(
            "syntax-profile",
            "Syntax",
            "Parts of speech, relations, tree shape",
            "syntax",
            True,
            options=("pipeline",),
        ),
        Baseline("context-graph", "Context", "svm with metadata, neighbours and graphs", context=True),
        Baseline(
            "encoder",
            "Cross-domain",
            "A linear model on sentence embeddings",
            "neural",
            True,
            options=("model",),
            slow=True,
        ),
        Baseline(
            "ensemble",
            "Cross-domain",
            "svm stacked with encoder",
            "neural",
            True,
            options=("model",),
            slow=True,
        ),
        Baseline(
            "cross-domain",
            "Cross-domain",
            "ensemble, adapted to a new topic and class balance",
            "neural",
            True,
            options=("model",),
            slow=True,
        ),
        Baseline(
            "word-vectors",
            "Neural",
            "A linear model on averaged word vectors",
            "neural",
            options=("vectors",),
        ),
        Baseline(
            "bilstm", "Neural", "A BiLSTM on word vectors", "neural", options=("vectors", "epochs"), slow=True
        ),
        Baseline(
            "transformer",
            "Neural",
            "A fine-tuned Hugging Face model",
            "neural",
            True,
            options=("model", "epochs"),
            slow=True,
        ),
    )
}


def find_baseline(name: str) -> Baseline:
    if name not in BASELINES:
        raise refuse(
            "unknown-baseline",
            Message("There is no baseline called “%(name)s”.", name=excerpt(name)),
            Message("Choose one of %(names)s.", names=", ".join(BASELINES)),
        )
    return BASELINES[name]


def has_extra(extra: str | None) -> bool:
    return extra is None or all(map(find_spec, EXTRAS[extra]))


def require_extra(extra: str | None) -> None:
    if not has_extra(extra):
        raise refuse(
            "missing-extra",
            Message("This baseline needs the %(extra)s extra, which is not installed.", extra=extra),
            Message("In a clone of Giuria, run: %(command)s", command=f'pip install ".[{extra}]"'),
        )


def installed_pipeline(language: str) -> str | None:
    """An installed spaCy pipeline for the language, found as spaCy does but without importing it."""
    prefix = language.replace("-", "_").split("_")[0] + "_"
    names = sorted(entry.name for entry in entry_points(group="spacy_models"))
    return next((name for name in names if name.startswith(prefix)), None)


def check_options(names: Sequence[str], options: Options) -> None:
    """Refuse an option that none of these baselines would use."""
    taken = {"seed", "extra_train"}.union(*(find_baseline(name).options for name in names))
    for option in (field.name for field in fields(options)):
        if option not in taken and getattr(options, option) is not None:
            takers = [baseline.name for baseline in BASELINES.values() if option in baseline.options]
            raise refuse(
                "unused-option",
                Message("--%(option)s does not apply to %(names)s.", option=option, names=", ".join(names)),
                Message("It is for %(names)s.", names=", ".join(takers)),
            )


def check_baseline(name: str, task: Task, track: str, options: Options) -> None:
    """Refuse a baseline that the track forbids, or that this installation cannot train."""
    baseline = find_baseline(name)
    rules = task.track(track)
    files = any(getattr(options, option) for option in ("lexicon", "vectors") if option in baseline.options)
    if (baseline.pretrained or files) and not rules.pretrained:
        raise refuse(
            "pretrained-not-allowed",
            Message(
                "Track %(track)s allows no pretrained model or lexicon, and %(name)s would use one.",
                track=track,
                name=name,
            ),
            Message("Choose a baseline that learns from the training data alone, such as svm."),
        )
    if options.extra_train and not rules.external_data:
        raise refuse(
            "external-data-not-allowed",
            Message("Track %(track)s allows no other labelled data.", track=track),
            Message("Leave out --extra-train."),
        )
    if baseline.context and rules.context is None:
        raise refuse(
            "no-context",
            Message("Track %(track)s gives no context, which %(name)s needs.", track=track, name=name),
            Message("Choose a track with context, or the svm baseline."),
        )
    if not rules.train and not options.extra_train:
        raise refuse(
            "no-training-data",
            Message("Track %(track)s has no training data.", track=track),
            Message("Give a labelled file with --extra-train.") if rules.external_data else None,
        )
    require_extra(baseline.extra)
    language = task.spec.language
    if "pipeline" in baseline.options and not (options.pipeline or installed_pipeline(language)):
        raise refuse(
            "no-pipeline",
            Message("No spaCy pipeline is installed for the language %(language)s.", language=language),
            Message("Install one with `python -m spacy download NAME`, or name one with --pipeline."),
        )


def fitting_baselines(task: Task, track: str) -> list[str]:
    """Those that the track allows and that can be trained here with no option."""
    names = []
    for name in BASELINES:
        with suppress(Refusal):
            check_baseline(name, task, track, Options())
            names.append(name)
    return names
