"""The job that measures the annotators' agreement."""

from sqlalchemy import select, update

from giuria_data_schema.progress import Progress
from giuria_scorer.judgments.agreement.measuring import measure_agreement

from ..database import db, release_connection, transaction
from ..jobs.models import Job
from ..storage import files
from .models import JudgmentSet
from .reading import ReadingOptions


def compute_agreement(job: Job, progress: Progress) -> None:
    """Measure the set's agreement and store it, unless the set was changed or deleted meanwhile."""
    mine = (JudgmentSet.id == job.payload["set"], JudgmentSet.job_id == job.id)
    stored = db.session.scalar(select(JudgmentSet.settings).where(*mine))
    if stored is None:
        return
    release_connection()
    agreement = measure_agreement(ReadingOptions(**stored).read()[0], progress=progress)
    measured = {
        "layers": [layer.to_dict() for layer in agreement.layers],
        "resamples": agreement.resamples,
        "chart": files().put(agreement.file_bytes("agreement.svg")),
        "csv": files().put(agreement.file_bytes("agreement.csv")),
    }
    with transaction():
        db.session.execute(update(JudgmentSet).where(*mine).values(agreement=measured))
