"""Snowflake keys in SQLAlchemy 2.0 and 2.1. Usage: PGDATABASE=... python notes.py"""

import json
import os
from typing import Any
from uuid import UUID

from sqlalchemy import URL, BigInteger, Engine, create_engine, func, insert, literal, select, text
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

NEXT_ID = func.snowflake_next(1, 2)


class Base(DeclarativeBase):
    pass


class Note(Base):
    __tablename__ = "notes"

    id: Mapped[int] = mapped_column(BigInteger, primary_key=True, server_default=NEXT_ID)
    public_id: Mapped[UUID] = mapped_column(server_default=func.uuid_v7())
    body: Mapped[str]


def connect() -> Engine:
    """libpq takes the rest of the connection from PGHOST, PGPORT, PGUSER and PGPASSWORD."""
    engine = create_engine(URL.create("postgresql+psycopg", database=os.environ["PGDATABASE"]))
    with engine.begin() as connection:
        connection.execute(text("CREATE EXTENSION IF NOT EXISTS pg_idgen"))
    return engine


def draw_ids(session: Session, count: int) -> list[int]:
    """New rising IDs, in one query."""
    return list(session.scalars(select(NEXT_ID).select_from(func.generate_series(1, count))))


def add_notes(session: Session, bodies: list[str]) -> list[Note]:
    """Inserts in bulk, where `add_all` would send an INSERT for each object, keys set or not."""
    if not bodies:
        return []
    keys = draw_ids(session, len(bodies))
    rows = [{"id": key, "body": body} for key, body in zip(keys, bodies, strict=True)]
    notes = session.scalars(insert(Note).returning(Note), rows)
    return sorted(notes, key=lambda note: note.id)


def decode(session: Session, key: int) -> dict[str, Any]:
    call = func.snowflake_decode(literal(key, BigInteger))
    fields = call.table_valued("generated_at", "dc", "worker", "sequence")
    return dict(session.execute(select(fields)).mappings().one())


def main() -> None:
    engine = connect()
    Base.metadata.create_all(engine)
    with Session(engine) as session, session.begin():
        note = Note(body="single")
        session.add(note)
        session.flush()
        batch = add_notes(session, [f"item {number}" for number in range(100)])
        # As text, so that any reader of the JSON gets every digit.
        report = {
            "id": str(note.id),
            "public_id": note.public_id,
            "decoded": decode(session, note.id),
            "batch": [str(item.id) for item in batch],
        }
    print(json.dumps(report, default=str))


if __name__ == "__main__":
    main()
