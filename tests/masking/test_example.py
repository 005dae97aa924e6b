"""examples/api, run as a user runs it."""

import json
import os
import subprocess
import sys
from contextlib import closing, suppress
from http.client import HTTPConnection

from tests.harness.process import ROOT, free_port, wait_until


def test_the_api_takes_and_returns_public_ids(server, db):
    db.execute("SELECT id_mask_new_key()")
    port = free_port()

    def ask(method, path, body=None):
        with suppress(ConnectionRefusedError), closing(HTTPConnection("127.0.0.1", port)) as web:
            web.request(method, path, body)
            response = web.getresponse()
            return response.status, json.load(response)

    env = {**os.environ, **server.client_env(), "PGDATABASE": db.info.dbname, "PORT": str(port)}
    with subprocess.Popen([sys.executable, ROOT / "examples/api/orders.py"], env=env) as api:
        try:
            _, order = wait_until(lambda: ask("POST", "/orders", "book"), "the API")
            assert order == {
                "id": db.value("SELECT id_mask(id, 'ord') FROM orders"),
                "item": "book",
            }
            assert ask("GET", f"/orders/{order['id']}") == (200, order)
            for other in db.row("SELECT id::text, id_mask(id, 'user'), '%00%27' FROM orders"):
                assert ask("GET", f"/orders/{other}") == (404, None)
        finally:
            api.terminate()
