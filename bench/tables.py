"""The tables that inserts are measured on, alike but for their primary keys."""

from dataclasses import dataclass

from tests.harness.connection import Connection


@dataclass(frozen=True)
class Key:
    label: str
    table: str
    column: str

    def create(self, db: Connection) -> None:
        """Makes the table anew."""
        db.execute(f"DROP TABLE IF EXISTS {self.table}")
        db.execute(f"CREATE TABLE {self.table} (id {self.column} PRIMARY KEY, n integer)")

    def insert(self, rows: int) -> str:
        return f"INSERT INTO {self.table} (n) SELECT generate_series(1, {rows})"


BIGSERIAL = Key("bigserial", "by_serial", "bigserial")
SNOWFLAKE = Key("Snowflake", "by_snowflake", "bigint DEFAULT snowflake_next(1, 1)")
V7 = Key("UUID v7", "by_v7", "uuid DEFAULT uuid_v7()")
V6 = Key("UUID v6", "by_v6", "uuid DEFAULT uuid_v6()")
V1 = Key("UUID v1", "by_v1", "uuid DEFAULT uuid_v1()")
V4 = Key("UUID v4", "by_v4", "uuid DEFAULT uuid_v4()")
V4_TEXT = Key("UUID v4 as text", "by_text", "text DEFAULT uuid_v4()::text")
