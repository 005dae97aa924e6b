"""What JavaScript makes of IDs in JSON."""

import json

from tests.clients.database import EXAMPLES, report_of, run

LARGEST_JS53 = """
    SELECT snowflake_encode(
        '2025-01-01 UTC'::timestamptz + interval '2199023255551 ms', 0, 15, 255, 'js53')
"""


def test_json_rounds_63_bit_ids_but_keeps_text_and_js53(database):
    report = report_of("node", EXAMPLES / "node/json.js")
    wide = database.admin.column("SELECT id FROM wide ORDER BY id")
    narrow = database.admin.column("SELECT id FROM narrow ORDER BY id")
    assert len(wide) == len(narrow) == 100

    assert [float(number) for number in report["rounded"]] == [float(key) for key in wide]
    assert len(set(report["rounded"])) < 100
    assert report["text"] == [str(key) for key in wide]
    assert report["js53"] == narrow


def test_to_jsonb_keeps_every_digit_and_javascript_loses_them(db):
    document = db.value("SELECT to_jsonb(1278735254782615553)::text")
    assert document == "1278735254782615553"
    assert run("node", "-p", "String(JSON.parse(process.argv[1]))", document) == (
        "1278735254782615600\n"
    )


def test_the_largest_js53_id_is_javascripts_largest_safe_integer(db):
    document = db.value(f"SELECT to_jsonb(({LARGEST_JS53}))::text")
    script = "JSON.stringify([JSON.parse(process.argv[1]), Number.MAX_SAFE_INTEGER])"
    assert json.loads(run("node", "-p", script, document)) == [int(document)] * 2


def test_json_stringify_throws_on_a_bigint_and_to_json_makes_it_a_string():
    script = """
        import { toJson } from "./to-json.js";
        const row = { id: 1278735254782615553n };
        try { JSON.stringify(row); } catch (error) { console.log(toJson([error.name, row])); }
    """
    report = report_of("node", "--input-type=module", "-e", script, cwd=EXAMPLES / "node")
    assert report == ["TypeError", {"id": "1278735254782615553"}]
