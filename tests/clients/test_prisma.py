"""The Prisma example, with the engines that its npm packages hold in WebAssembly.

That schema engine cannot read a database, so these tests compare schemas as files.
"""

import re

import pytest

from tests.clients.database import NODE_TOOLS, replace_in, report_of, run

PRISMA = NODE_TOOLS / "prisma"
DIFF = [PRISMA, "migrate", "diff", "--script", "--to-schema-datamodel", "schema.prisma"]


@pytest.fixture
def project(node_examples, database, monkeypatch):
    """A copy of the example, with its migrations applied."""
    monkeypatch.setenv("CHECKPOINT_DISABLE", "1")
    # Given a schema that it cannot parse, Prisma downloads a native engine. This stops it.
    monkeypatch.setenv("PRISMA_ENGINES_MIRROR", "file:///nonexistent")
    folder = node_examples / "prisma"
    database.run_files(folder.glob("migrations/*/migration.sql"))
    return folder


def test_the_migration_is_what_prisma_writes_for_the_schema(project):
    migration = (project / "migrations/1_tables/migration.sql").read_text()
    assert run(*DIFF, "--from-empty", cwd=project).strip() == migration.strip()


def test_the_schema_spells_defaults_as_printed_and_a_preset_would_be_a_change(project, database):
    schema = project / "schema.prisma"
    printed = [database.default_of(table) for table in ("tickets", "clicks")]
    assert re.findall(r'@id @default\(dbgenerated\("(.*)"\)\)', schema.read_text()) == printed

    (project / "printed.prisma").write_text(schema.read_text())
    preset = "snowflake_next(0, 2, 'js53')"
    replace_in(schema, printed[1], preset)
    changes = run(*DIFF, "--from-schema-datamodel", "printed.prisma", cwd=project)
    assert re.findall("^ALTER.*", changes, re.MULTILINE) == [
        f'ALTER TABLE "clicks" ALTER COLUMN "id" SET DEFAULT {preset};'
    ]
    database.admin.execute(changes)
    assert database.default_of("clicks") == printed[1]


def test_a_bigint_key_is_exact_in_relations_and_an_int_key_fails_after_its_insert(
    project, database
):
    key = 1278735254782615553
    database.admin.execute(f"""
        SET ROLE app;
        CREATE TABLE "Reply" (id serial PRIMARY KEY, "ticketId" bigint NOT NULL);
        SELECT snowflake_convert('"Reply"', 'id', dc => 1, worker => 2);
        INSERT INTO tickets (id, title) VALUES ({key}, 'first');
    """)
    schema = project / "schema.prisma"
    replace_in(schema, '@@map("tickets")', 'replies Reply[]\n@@map("tickets")')
    with schema.open("a") as models:
        models.write("""
            model Reply {
              id       Int    @id @default(autoincrement())
              ticketId BigInt
              ticket   Ticket @relation(fields: [ticketId], references: [id])
            }
        """)
    run(PRISMA, "generate", "--no-hints", cwd=project)
    (project / "script.ts").write_text("""
        import { PrismaPg } from "@prisma/adapter-pg";
        import { databaseUrl } from "../connect.js";
        import { toJson } from "../to-json.js";
        import { PrismaClient } from "./generated/client.js";
        const adapter = new PrismaPg({ connectionString: databaseUrl() });
        const prisma = new PrismaClient({ adapter });
        const { id } = await prisma.ticket.findFirst();
        const failure = await prisma.reply.create({ data: { ticketId: id } }).catch(String);
        const reply = await prisma.reply.findFirst({ select: { ticket: true } });
        console.log(toJson([failure, reply]));
        await prisma.$disconnect();
    """)
    failure, reply = report_of(NODE_TOOLS / "tsx", "script.ts", cwd=project)
    assert "too large to represent as a JavaScript number" in failure
    assert reply["ticket"]["id"] == str(key)
