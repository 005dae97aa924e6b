"""Statements under pgbench, which picks one of them at random each time."""

from collections.abc import Sequence

from tests.harness.server import Server


def latencies(
    server: Server, statements: Sequence[str], *options: str, database: str = "postgres"
) -> list[list[int]]:
    """The microseconds that each run of each statement took, less each connection's first."""
    scripts = [server.folder / f"script{number}.sql" for number in range(len(statements))]
    for script, statement in zip(scripts, statements, strict=True):
        script.write_text(f"{statement};\n")
        script.chmod(0o644)
    files = (f"--file={script.name}" for script in scripts)
    server.run(
        "pgbench", "--no-vacuum", "--log", "--log-prefix=latency", *options, *files, database
    )

    (log,) = server.folder.glob("latency.*")
    times: list[list[int]] = [[] for _ in statements]
    started = set()
    # Lines are `client transaction time script epoch microseconds`, then with --rate the lag behind
    # the schedule, which `time` includes.
    for line in log.read_text().splitlines():
        client, _, time, number, _, _, *lag = map(int, line.split())
        if (client, number) in started:
            times[number].append(time - sum(lag))
        started.add((client, number))
    log.unlink()
    return times
