"""Public IDs under a given key, which are those of the PostgreSQL extension."""

import uuid

import pymysql
import pytest

from tests.mysql.helpers import ER_WRONG_ARGUMENTS, refused

K = f"x'{bytes(range(16)).hex()}'"
V = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"
MASKED_V = "e4b98970-eb53-4cc3-98c4-dc0c0c07398f"


def test_known_values(db):
    for id, prefix, masked in [
        (1278735254782615552, "ord", "ord_6ad62r8y6qfbjshfa2tdatkg9n"),
        (1, "ord", "ord_7y5ph8w3b116sx58rc6m65qc43"),
        (1, "user", "user_27tyqv220p6bcqq4wqszk4agdf"),
    ]:
        assert db.value(f"SELECT idgen_id_mask(%s, %s, {K})", id, prefix) == masked
        assert db.value(f"SELECT idgen_id_unmask(%s, %s, {K})", masked, prefix) == id
    for id in [f"'{V}'", f"x'{uuid.UUID(V).hex}'"]:
        assert db.value(f"SELECT idgen_uuid_mask({id}, {K})") == MASKED_V
    assert db.value(f"SELECT idgen_uuid_unmask('{MASKED_V}', {K})") == V
    with refused("version"):
        db.value(f"SELECT idgen_uuid_mask('{MASKED_V}', {K})")


def test_forged_and_foreign_text_is_null_and_so_is_a_null_key(db):
    for text in ["", "ord_7y5ph8w3b116sx58rc6m65qc44", "user_27tyqv220p6bcqq4wqszk4agdf", None]:
        assert db.value(f"SELECT idgen_id_unmask(%s, 'ord', {K})", text) is None
    assert db.value("SELECT idgen_id_mask(1, 'ord', NULL)") is None


def test_a_key_may_hold_any_bytes_and_change_from_row_to_row(db):
    db.execute("CREATE TABLE secrets (k BINARY(16))")
    keys = ", ".join(f"(x'{f'{byte:02x}' * 16}')" for byte in range(256))
    db.execute(f"INSERT INTO secrets VALUES {keys}")
    query = f"""
        SELECT COUNT(DISTINCT idgen_id_mask(-1, 'ord', k)),
               SUM(idgen_id_unmask(idgen_id_mask(-1, 'ord', k), 'ord', k) = -1),
               SUM(idgen_uuid_unmask(idgen_uuid_mask('{V}', k), k) = '{V}')
        FROM secrets
    """
    assert db.rows(query) == [(256, 256, 256)]


def test_a_wrong_key_is_refused_and_not_shown(db):
    for call in ["id_mask(1, 'a'", "id_unmask('a', 'a'", f"uuid_mask('{V}'"]:
        for key in ["''", "'777'", "REPEAT('7', 32)", "777", "777e0", "777.7"]:
            with pytest.raises(pymysql.MySQLError, match="cannot mask") as caught:
                db.value(f"SELECT idgen_{call}, {key})")
            code, message = caught.value.args
            assert code == ER_WRONG_ARGUMENTS and "777" not in message


def test_an_unsigned_key_that_would_come_back_negative_is_refused(db):
    db.execute("CREATE TABLE t (id BIGINT UNSIGNED)", f"INSERT INTO t VALUES ({2**63})")
    for call in (f"idgen_id_mask(id, 'ord', {K})", "idgen_snowflake_as_tsid(id)"):
        with refused("Pass CAST(id AS SIGNED)"):
            db.value(f"SELECT {call} FROM t")
    there_and_back = f"idgen_id_unmask(idgen_id_mask(CAST(id AS SIGNED), 'ord', {K}), 'ord', {K})"
    assert db.value(f"SELECT CAST({there_and_back} AS UNSIGNED) FROM t") == 2**63
