"""The built library, without a server."""

import subprocess
import sys
from pathlib import Path

from tests.harness import process
from tests.harness.mysql import CRATE


def test_no_function_copies_a_huge_argument(tmp_path):
    program = Path(__file__).with_name("huge_arguments.py")
    library = process.ROOT / "target/mysql/libidgen_mysql.so"
    command = [sys.executable, program, library, CRATE / "install.sql"]
    answered = subprocess.check_output(command, cwd=tmp_path, text=True).split()
    # These take a name of any length, so the huge argument did get as far as the bodies.
    assert {"idgen_uuid_v3:1", "idgen_uuid_v5:1", "idgen_uuid_v8:1"} <= set(answered)
