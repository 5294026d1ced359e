"""Reading the versions of a task's gold."""

from collections.abc import Sequence

from sqlalchemy import Row, select

from giuria_data_schema.package import Task as Package
from giuria_data_schema.spec import parse_spec

from ..database import db
from ..memory import remember
from ..runs.models import Run, Score
from ..tasks.campaign import Campaign, stored_package
from .models import GoldVersion


def applied(campaign: Campaign) -> Sequence[GoldVersion]:
    """Newest first."""
    found = select(GoldVersion).where(GoldVersion.task_id == campaign.id, GoldVersion.number.is_not(None))
    return db.session.scalars(found.order_by(GoldVersion.number.desc())).all()


def proposal(campaign: Campaign) -> GoldVersion | None:
    return db.session.scalar(select(GoldVersion).filter_by(task_id=campaign.id, number=None))


def package_at(campaign: Campaign, version: int) -> Package:
    if version == campaign.gold_version:
        return campaign.package

    def build() -> Package:
        frozen = db.session.get_one(GoldVersion, version).package
        return stored_package(parse_spec(frozen["spec"]), frozen["files"])

    return remember(("package", campaign.id, version), None, build)


def scores_by_version(run: Run) -> Sequence[Row]:
    """For organisers only."""
    scores = select(GoldVersion.number, Score.value).join(Score).where(Score.run_id == run.id)
    return db.session.execute(
        scores.where(GoldVersion.number.is_not(None)).order_by(GoldVersion.number)
    ).all()
