"""A psycopg connection with shorthands for small results."""

from typing import Any

import psycopg
from psycopg.abc import Params
from psycopg.rows import TupleRow


class Connection(psycopg.Connection[TupleRow]):
    def rows(self, query: str, params: Params | None = None) -> list[TupleRow]:
        return self.execute(query, params).fetchall()

    def column(self, query: str, params: Params | None = None) -> list[Any]:
        return [value for (value,) in self.rows(query, params)]

    def row(self, query: str, params: Params | None = None) -> TupleRow:
        """The only row."""
        (row,) = self.rows(query, params)
        return row

    def value(self, query: str, params: Params | None = None) -> Any:
        """The only value of the only row."""
        (value,) = self.row(query, params)
        return value
