"""The SQLAlchemy example's models, in this process."""

import importlib
import subprocess
import sys

import pytest
import sqlalchemy
from sqlalchemy import BigInteger, Integer, func, literal_column, select, text
from sqlalchemy.exc import DataError, ProgrammingError
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from tests.clients.database import EXAMPLES, report_of, verbs

BODIES = [f"item {number}" for number in range(100)]


@pytest.fixture
def notes(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "sqlalchemy")
    return importlib.import_module("notes")


@pytest.fixture
def session(notes, database):
    engine = notes.connect()
    notes.Base.metadata.create_all(engine)
    with Session(engine, expire_on_commit=False) as session:
        yield session
    engine.dispose()


def converted_model(session, key_type):
    """A model with an ordinary automatic key, whose table was then converted."""

    class Base(DeclarativeBase):
        pass

    class Old(Base):
        __tablename__ = "old"

        id: Mapped[int] = mapped_column(key_type, primary_key=True)
        body: Mapped[str]

    Base.metadata.create_all(session.connection())
    session.execute(text("SELECT snowflake_convert('old', 'id', 1, 2)"))
    session.commit()
    return Old


def test_a_plain_server_default_costs_an_insert_for_each_object(notes, session, database):
    with database.statements() as statements:
        session.add_all(notes.Note(body=body) for body in BODIES)
        session.commit()
    assert verbs(statements) == ["INSERT"] * 100


def test_generated_keys_alone_do_not_spare_add_all_those_inserts(notes, session, database):
    keys = notes.draw_ids(session, 100)
    with database.statements() as statements:
        session.add_all(notes.Note(id=key, body="item") for key in keys)
        session.commit()
    assert verbs(statements) == ["INSERT"] * 100


def test_generated_keys_and_a_bulk_insert_make_it_two_statements(notes, session, database):
    with database.statements() as statements:
        added = notes.add_notes(session, BODIES)
        session.commit()
    assert verbs(statements) == ["SELECT", "INSERT"]
    stored = database.admin.rows("SELECT id, public_id, body FROM notes ORDER BY id")
    assert stored == [(note.id, note.public_id, note.body) for note in added]
    assert [note.body for note in added] == BODIES
    assert notes.add_notes(session, []) == []


def test_a_monotonic_default_is_one_insert_in_2_1_and_an_error_in_2_0(database):
    command = [sys.executable, EXAMPLES / "sqlalchemy/monotonic.py"]
    if sqlalchemy.__version__.startswith("2.0."):
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert "unexpected keyword argument 'monotonic'" in done.stderr
        return
    with database.statements() as statements:
        keys = report_of(*command)["batch"]
    assert verbs(text for text in statements if " memos " in text) == ["INSERT"]
    assert database.keys("memos", "body") == dict(zip(BODIES, map(int, keys), strict=True))


def test_a_converted_model_gets_its_keys_from_one_insert(session, database):
    model = converted_model(session, BigInteger)
    added = [model(body=body) for body in BODIES]
    with database.statements() as statements:
        session.add_all(added)
        session.commit()
    assert verbs(statements) == ["INSERT"]
    assert min(item.id for item in added) > 2**53
    assert database.keys("old", "body") == {item.body: item.id for item in added}
    session.expunge_all()
    assert session.get(model, added[7].id).body == "item 7"


def test_a_key_still_declared_integer_inserts_but_cannot_be_looked_up(session):
    model = converted_model(session, Integer)
    item = model(body="single")
    session.add(item)
    session.commit()
    session.expunge_all()
    with pytest.raises(DataError, match="integer out of range"):
        session.get(model, item.id)


def test_a_layout_goes_in_as_a_literal_because_a_bound_string_is_varchar(session):
    assert session.scalar(select(func.snowflake_next(0, 2, literal_column("'js53'")))) < 2**53
    with pytest.raises(ProgrammingError, match=r"character varying\) does not exist"):
        session.scalar(select(func.snowflake_next(0, 2, "js53")))
