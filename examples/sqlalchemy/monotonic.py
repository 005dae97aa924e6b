"""SQLAlchemy 2.1 batches INSERTs by itself once it is told that the default rises.

Usage: PGDATABASE=... python monotonic.py
"""

import json

from notes import connect
from sqlalchemy import BigInteger, func
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

RISING_ID = func.snowflake_next(1, 2, monotonic=True)


class Base(DeclarativeBase):
    pass


class Memo(Base):
    __tablename__ = "memos"

    id: Mapped[int] = mapped_column(
        BigInteger, primary_key=True, server_default=RISING_ID, autoincrement=False
    )
    body: Mapped[str]


def main() -> None:
    engine = connect()
    Base.metadata.create_all(engine)
    with Session(engine) as session, session.begin():
        memos = [Memo(body=f"item {number}") for number in range(100)]
        session.add_all(memos)
        session.flush()
        keys = [str(memo.id) for memo in memos]
    print(json.dumps({"batch": keys}))


if __name__ == "__main__":
    main()
