"""What Alembic needs to install pg_idgen, and to compare a database that has it."""

import re
from pathlib import Path
from typing import Any

from alembic import op
from alembic.runtime.migration import MigrationContext
from sqlalchemy import DDL, Column
from sqlalchemy.exc import DataError, ProgrammingError

GENERATOR = re.compile(r"\b((snowflake|typeid|ulid|ksuid|nanoid|cuid2)_next|uuid_v\d)\b", re.I)
OWN_NAMES = {
    # The last kind of schema exists while id_widen is at work.
    "schema": re.compile(r"idgen_(private|keys|widen_[0-9_]+)"),
    # A conversion records in these which keys hold no time, so that id_expire spares their rows.
    "check_constraint": re.compile(r"no_time_below_\d+_in_.+|earlier_layout"),
}


def run_file(path: Path) -> None:
    """Runs a file of SQL unchanged, also under --sql.

    Given the text, op.execute would take its colons for parameters, and exec_driver_sql its percent
    signs. DDL reads nothing into a colon, and takes %% for a %.
    """
    sql = path.read_text(encoding="utf-8").replace("%", "%%")
    op.execute(DDL(sql))  # type: ignore[no-untyped-call]


def include_name(name: str | None, kind: str, parents: object) -> bool:
    """Hides pg_idgen's own objects, which Alembic would drop because no model has them."""
    return not (name and kind in OWN_NAMES and OWN_NAMES[kind].fullmatch(name))


def compare_server_default(
    context: MigrationContext,
    stored_column: Column[Any],
    model_column: Column[Any],
    stored: str | None,
    model_default: object,
    wanted: str | None,
) -> bool | None:
    """Whether a default that calls a generator has changed. None leaves a column to Alembic.

    Alembic runs both defaults and compares the results, which a generator never repeats. EXPLAIN
    runs neither, and prints both in one spelling.
    """
    if not (stored and wanted and GENERATOR.search(f"{stored} {wanted}")):
        return None
    assert context.connection is not None
    try:
        with context.connection.begin_nested():
            explained = context.connection.exec_driver_sql(
                f"EXPLAIN (VERBOSE, FORMAT JSON) SELECT ({stored}), ({wanted})",
                execution_options={"no_parameters": True},
            )
            first, second = explained.scalar_one()[0]["Plan"]["Output"]
    except (DataError, ProgrammingError):
        # The server has no such default as the model's, if it cannot even read that one.
        return True
    return bool(first != second)
