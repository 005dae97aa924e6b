"""The regression suite that users run passes on each version."""

import os
import subprocess

from tests.harness.process import ROOT


def test_installcheck_passes_from_another_folder(server, tmp_path):
    command = ["make", "-f", "source/Makefile", f"PG_CONFIG={server.installation.pg_config}"]
    # make cannot take the name of a makefile with a space in it, which the checkout's may have.
    (tmp_path / "source").symlink_to(ROOT)
    done = subprocess.run(
        [*command, "installcheck"],
        cwd=tmp_path,
        env={**os.environ, **server.client_env(), "MAKEFLAGS": ""},
        capture_output=True,
        text=True,
    )
    with server.connect() as admin:
        admin.execute("DROP DATABASE IF EXISTS contrib_regression WITH (FORCE)")
    differences = "".join(path.read_text() for path in tmp_path.glob("regression.diffs"))
    assert done.returncode == 0, done.stdout + done.stderr + differences
    ran = {path.stem for path in (tmp_path / "results").iterdir()}
    assert ran == {path.stem for path in (ROOT / "tests/regress/sql").iterdir()}
