from soak.run import FAULTS, Soak


def test_a_short_soak_keeps_every_promise(installation):
    soak = Soak(installation, seed=installation.major).run(seconds=8)
    assert set(soak.faults) == set(FAULTS) and soak.ledger.total > 0
