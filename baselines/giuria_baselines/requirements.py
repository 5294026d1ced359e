"""Whether a baseline can be trained: on this track, with these options, in this installation."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from typing import TYPE_CHECKING

from giuria_baselines.catalog import BASELINES, Options, find_baseline
from giuria_baselines.extras import installed_pipeline, require_extra
from giuria_data_schema.errors import Message, Refusal, refuse

if TYPE_CHECKING:
    from giuria_data_schema.task.package import TaskPackage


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


def check_baseline(name: str, task: TaskPackage, track: str, options: Options) -> None:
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


def fitting_baselines(task: TaskPackage, track: str) -> list[str]:
    """The names of the baselines that the track allows and that can be trained here with no option."""
    names = []
    for name in BASELINES:
        with suppress(Refusal):
            check_baseline(name, task, track, Options())
            names.append(name)
    return names
