"""A web API whose clients see only public IDs.

Run it with PGDATABASE set to a database in which id_mask_new_key() has been called, as a role that
has USAGE on the schema idgen_keys. Then try:

curl -d book localhost:8000/orders
curl localhost:8000/orders/ord_...
"""

import json
import os
from collections.abc import Callable
from typing import Any
from urllib.parse import quote
from wsgiref.simple_server import make_server

import psycopg
from psycopg.rows import dict_row

TABLE = """
    CREATE TABLE IF NOT EXISTS orders (
        id bigint PRIMARY KEY DEFAULT snowflake_next(1, 3), item text NOT NULL)
"""
# In these two, "id" after RETURNING and SELECT is the public ID, and after WHERE it is the key.
ADD = "INSERT INTO orders (item) VALUES (%s) RETURNING id_mask(id, 'ord') AS id, item"
FIND = "SELECT id_mask(id, 'ord') AS id, item FROM orders WHERE id = id_unmask(%s, 'ord')"


def connect() -> psycopg.Connection[dict[str, Any]]:
    return psycopg.connect(dbname=os.environ["PGDATABASE"], row_factory=dict_row)


def app(request: dict[str, Any], start: Callable[..., object]) -> list[bytes]:
    order = None
    with connect() as db:
        match request["REQUEST_METHOD"], request["PATH_INFO"].split("/"):
            case "POST", ["", "orders"]:
                item = request["wsgi.input"].read(int(request.get("CONTENT_LENGTH") or 0))
                order = db.execute(ADD, [item.decode()]).fetchone()
            case "GET", ["", "orders", public_id]:
                # A real API also checks that this order is the caller's.
                order = db.execute(FIND, [quote(public_id)]).fetchone()
    start("200 OK" if order else "404 Not Found", [("Content-Type", "application/json")])
    return [json.dumps(order).encode()]


if __name__ == "__main__":
    with connect() as first:
        first.execute(TABLE)
    make_server("127.0.0.1", int(os.environ.get("PORT", 8000)), app).serve_forever()
