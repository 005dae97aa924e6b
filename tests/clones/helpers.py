"""Ways to copy a server, and to see what the copy makes of itself."""

import re

from tests.harness import process

INHERITED = "SELECT dc, worker, drawn FROM idgen_private.inherited_nodes() ORDER BY 1, 2"
REFUSE = {"pg_idgen.on_copy": "refuse"}
TABLE = "CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next(1, 3))"
INSERT = "INSERT INTO t DEFAULT VALUES RETURNING id"


def logged(server):
    """The lines that the extension has logged, errors apart."""
    return re.findall(r"(?:LOG|WARNING): +pg_idgen: (.*)", server.log.read_text())


def renumber(db, hint):
    """Runs the statements with which a hint gives the server a number of its own, and gives it."""
    found = re.search(r"has not used \((\d+), (\d+)\)\. .*?, run (.*?)\. [A-Z]", hint)
    for statement in found[3].split("; "):
        db.execute(statement)
    return int(found[1]), int(found[2])


def standby_of(primary, new_server, settings=None):
    return new_server(settings, source=primary, start=False).follow(primary)


def base_backup(original, new_server):
    return new_server(source=original)


def promoted_standby(original, new_server):
    standby = standby_of(original, new_server)
    standby.promote()
    return standby


def copied_directory(original, new_server):
    """Even with the same host, port and path, as on an identical machine."""
    original.stop()
    aside = original.data.rename(original.folder / "aside")
    process.run(["cp", "-a", aside, original.data], original.folder)
    return original.start()


def recovered(original, new_server, **target):
    """A base backup that recovers from the original's WAL as from an archive."""
    restore = {"restore_command": f"cp {original.data}/pg_wal/%f %p"}
    copy = new_server({**restore, **target}, source=original, start=False)
    (copy.data / "recovery.signal").touch()
    with copy.start().connect() as db:
        process.wait_until(lambda: not db.value("SELECT pg_is_in_recovery()"), "recovery to end")
    return copy


def recovered_to_the_end(original, new_server):
    return recovered(original, new_server)


def recovered_to_a_target(original, new_server):
    """It is restarted, after which only the timeline's history tells."""
    target = {"recovery_target": "immediate", "recovery_target_action": "promote"}
    copy = recovered(original, new_server, **target)
    copy.stop()
    return copy.start()


# A disk snapshot has the very same files, inodes and all. So does a recreated container.


def on_another_port(original, new_server):
    original.stop()
    original.settings["port"] = 5433
    return original.start()


def on_another_host(original, new_server):
    original.stop()
    original.set_host_name("elsewhere")
    return original.start()


def at_another_path(original, new_server):
    original.stop()
    original.data = original.data.rename(original.folder / "mounted")
    return original.start()
