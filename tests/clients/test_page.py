"""docs/guides/clients.md quotes the examples as they are."""

import re

from tests.harness.process import ROOT

PAGE = ROOT / "docs/guides/clients.md"
BLOCK = re.compile(r"^```(?:python|js|ts|prisma|ruby|java)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def lines_of(code):
    return "".join(f"\n{line.strip()}" for line in code.splitlines() if line.strip()) + "\n"


def test_each_block_of_client_code_is_a_run_of_lines_from_the_file_that_it_names():
    blocks = BLOCK.findall(PAGE.read_text())
    assert len(blocks) >= 4
    for block in blocks:
        comment, code = block.split("\n", 1)
        source = ROOT / comment.split()[1]
        assert source.is_relative_to(ROOT / "examples")
        assert lines_of(code) in lines_of(source.read_text()), block
