"""The migrations, on whichever database `backend` names."""

import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from giuria_server import migrations
from giuria_server.app import open_site
from giuria_server.database import Base, db
from giuria_server.errors import SetupError
from giuria_server.settings import Settings


def test_models_and_migrations_agree(site):
    with site.context(), db.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, Base.metadata) == []
        # Alembic compares neither of these.
        for name, table in Base.metadata.tables.items():
            key = sa.inspect(connection).get_pk_constraint(name)["constrained_columns"]
            assert key == [column.name for column in table.primary_key]
            if connection.dialect.name == "sqlite":
                sql = connection.scalar(sa.text(f"SELECT sql FROM sqlite_master WHERE name = '{name}'"))
                assert ("AUTOINCREMENT" in sql) == table.dialect_options["sqlite"]["autoincrement"]


def test_file_names_give_the_revisions_in_order():
    chain = [script.revision for script in ScriptDirectory(migrations.FOLDER).walk_revisions()]
    assert chain[::-1] == migrations.revisions()


def start(settings):
    with open_site(Settings(**settings)) as app, db.engine.connect() as connection:
        return migrations.revision_of(connection), app.secret_key


def test_sites_that_start_together_agree_on_tables_and_secret(backend):
    with ProcessPoolExecutor(3, get_context("fork")) as pool:
        [(revision, _secret)] = set(pool.map(start, [backend] * 3))
    assert revision == migrations.revisions()[-1]


def test_a_failed_migration_changes_nothing(make_site, tmp_path, monkeypatch):
    site, before = make_site(), migrations.revisions()[-1]
    later = shutil.copytree(migrations.FOLDER, tmp_path / "migrations")
    (later / "versions" / "9999_later.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9999', {before!r}\n"
        "def upgrade():\n    op.drop_table('incident')\n    1 / 0\n"
    )
    monkeypatch.setattr(migrations, "FOLDER", later)
    with pytest.raises(ZeroDivisionError):
        make_site()
    with site.context(), db.engine.connect() as connection:
        assert migrations.revision_of(connection) == before
        assert sa.inspect(connection).has_table("incident")


def test_a_newer_database_is_refused(make_site):
    with make_site().context(), db.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(SetupError, match="comes from a newer Giuria"):
        make_site()
