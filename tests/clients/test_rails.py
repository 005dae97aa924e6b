"""The Rails example's migrations and schema.rb, through Active Record's own tasks."""

import json
import shutil
from uuid import UUID

import psycopg
import pytest

from tests.clients.database import EXAMPLES, Database, node_of, run

KEYS = {
    "articles": "snowflake_next(1, 2)",
    "comments": "uuid_v7()",
    "invoices": "snowflake_next(1, 2)",
    "hits": "snowflake_next(0, 2, 'epoch=2025-01-01T00:00:00.000Z tick=1ms time=41 worker=4"
    " sequence=8'::snowflake_layout)",
}


@pytest.fixture
def app(database, tmp_path, monkeypatch):
    """A copy of the example, since its tasks write schema.rb."""
    monkeypatch.setenv("VERBOSE", "false")
    ignored = shutil.ignore_patterns("schema.rb")
    return shutil.copytree(EXAMPLES / "rails", tmp_path / "rails", ignore=ignored)


def after_migrating(app, code):
    """The value of some Ruby, as JSON carries it. One process does both, to spare a start."""
    script = f"""
        require "rake"
        load "./Rakefile"
        Rake::Task["db:migrate"].invoke
        puts JSON.generate(begin {code} end)
    """
    return json.loads(run("ruby", "-rjson", "-e", script, cwd=app))


@pytest.fixture
def second_database(logging_server):
    with logging_server.create_database(options="OWNER app", extension=False) as admin:
        yield Database(logging_server, admin)


def test_schema_rb_carries_every_default_into_an_empty_database(app, database, second_database):
    run("rake", "db:migrate", cwd=app)
    dumped = (app / "db/schema.rb").read_text()
    target = f"PGDATABASE={second_database.name}"
    run("env", target, "rake", "db:schema:load", "db:schema:dump", cwd=app)
    assert (app / "db/schema.rb").read_text() == dumped
    assert {table: second_database.default_of(table) for table in KEYS} == KEYS

    value = second_database.admin.value
    article = value("INSERT INTO articles (title) VALUES ('') RETURNING id")
    comment = value("INSERT INTO comments (article_id) VALUES (%s) RETURNING id", [article])
    invoice = value("INSERT INTO invoices DEFAULT VALUES RETURNING id")
    hit = value("INSERT INTO hits DEFAULT VALUES RETURNING id")
    assert node_of(article) == node_of(invoice) == (1, 2)
    assert comment.version == value("SELECT public_id FROM articles").version == 7
    assert hit < 2**53
    assert hit >> 8 & 15 == 2


def test_the_initializer_hides_the_schemas_that_rails_7_1_would_dump(app):
    code = """
        Article.connection.execute("SELECT id_mask_new_key()")
        names = Article.connection.method(:schema_names)
        [names.call, names.super_method.call]
    """
    shown, unfiltered = after_migrating(app, code)
    assert shown == ["public"]
    assert unfiltered == ["idgen_keys", "idgen_private", "public"]


def test_the_extension_does_not_install_once_a_dump_has_created_its_schema(database):
    database.admin.execute("CREATE SCHEMA idgen_private")
    with pytest.raises(psycopg.errors.DuplicateSchema):
        database.admin.execute("CREATE EXTENSION pg_idgen")


def test_create_returns_either_kind_of_key_and_since_7_1_other_defaults(app, database):
    code = """
        class Comment < ActiveRecord::Base; end
        article = Article.create!(title: "first")
        comment = Comment.create!(article_id: article.id)
        modern = ActiveRecord.version >= Gem::Version.new("7.1")
        [article.id, comment.id, modern, article.public_id, article.reload.public_id]
    """
    article, comment, modern, at_first, reloaded = after_migrating(app, code)
    assert database.admin.rows("SELECT article_id, id FROM comments") == [(article, UUID(comment))]
    assert database.admin.value("SELECT public_id FROM articles") == UUID(reloaded)
    assert at_first == (reloaded if modern else None)


def test_a_default_written_as_a_string_is_silently_left_out(app, database):
    code = """
        Article.connection.create_table :slips, id: :bigint, default: "snowflake_next(1, 2)"
        Article.connection.table_exists?(:slips)
    """
    assert after_migrating(app, code) is True
    assert database.default_of("slips") is None


def test_a_converted_model_gets_snowflake_ids_which_to_json_writes_as_numbers(app):
    code = """
        class Invoice < ActiveRecord::Base; end
        [Invoice.create!, Article.create!(title: "first")].map { |row| [row.id, row.to_json] }
    """
    (invoice, plain), (article, mended) = after_migrating(app, code)
    assert node_of(invoice) == (1, 2)
    assert json.loads(plain)["id"] == invoice > 2**53
    assert json.loads(mended)["id"] == str(article)


def test_a_fixture_gets_a_hash_of_its_label_unless_it_names_a_key(app, database):
    (app / "fixtures").mkdir()
    (app / "fixtures/articles.yml").write_text(
        "hashed: {title: hashed}\nnamed: {title: named, id: 1278735254782615552}\n"
    )
    run("rake", "db:migrate", "db:fixtures:load", "FIXTURES_PATH=fixtures", cwd=app)
    database.admin.execute("INSERT INTO articles (title) VALUES ('later')")

    keys = database.keys("articles", "title")
    assert keys["hashed"] < 2**30
    assert node_of(keys["later"]) == (1, 2)
    days = dict(database.admin.rows("SELECT title, snowflake_time(id)::date::text FROM articles"))
    assert (days["hashed"], days["named"]) == ("2010-11-04", "2020-07-02")
