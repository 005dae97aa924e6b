"""The Django example's models and migrations, in this process."""

import io

import django
import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection, models
from django.db.models.expressions import DatabaseDefault
from django.test.utils import isolate_apps

from tests.clients.database import EXAMPLES, node_of, verbs

NAMES = [f"item {number}" for number in range(100)]

# What Django 4.0 and earlier made of an automatic key.
AS_SERIAL = """
    ALTER TABLE shop_invoice ALTER id DROP IDENTITY;
    CREATE SEQUENCE shop_invoice_id_seq OWNED BY shop_invoice.id;
    ALTER TABLE shop_invoice ALTER id SET DEFAULT nextval('shop_invoice_id_seq');
"""


def manage(*arguments, **options):
    output = io.StringIO()
    call_command(*arguments, stdout=output, **options)
    return output.getvalue()


@pytest.fixture
def shop(database, monkeypatch):
    """The example's models, after the first migration."""
    monkeypatch.syspath_prepend(EXAMPLES / "django")
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "settings")
    django.setup()
    connection.settings_dict["NAME"] = database.name
    manage("migrate", "shop", "0001")
    yield apps.get_app_config("shop").models_module
    connection.close()


@pytest.fixture(params=["identity", "serial"])
def converted(shop, request):
    """The same after the conversion, with invoices 1 to 3 and a payment from before it."""
    if request.param == "serial":
        connection.cursor().execute(AS_SERIAL)
    invoices = shop.Invoice.objects.bulk_create(shop.Invoice(total=-n) for n in (1, 2, 3))
    shop.Payment.objects.create(invoice=invoices[2])
    manage("migrate")
    return shop


def test_the_migrations_match_the_models(shop):
    assert manage("makemigrations", check=True, dry_run=True) == "No changes detected\n"


def test_save_gets_a_db_default_key_from_its_one_insert(shop, database):
    product = shop.Product(name="single")
    product.full_clean()
    assert isinstance(product.id, DatabaseDefault)
    with database.statements() as statements:
        product.save()
    assert verbs(statements) == ["INSERT"]
    assert database.keys("shop_product", "name") == {"single": product.id}


def test_plain_bulk_create_leaves_a_db_default_key_unset(shop, database):
    with database.statements() as statements:
        products = shop.Product.objects.bulk_create(shop.Product(name=name) for name in NAMES)
    assert verbs(statements) == ["INSERT"]
    assert [type(product.id) for product in products] == [DatabaseDefault] * 100
    assert len(database.keys("shop_product", "name")) == 100


def test_generated_keys_make_bulk_create_two_statements_with_every_key_set(shop, database):
    from shop.bulk import create_products

    with database.statements() as statements:
        products = create_products(NAMES)
    assert verbs(statements) == ["SELECT", "INSERT"]
    assert database.keys("shop_product", "name") == {item.name: item.id for item in products}
    assert {item.public_id.version for item in products} == {7}
    assert create_products([]) == []


def test_a_converted_big_auto_field_keeps_old_keys_and_gives_snowflake_ids(converted, database):
    invoice = converted.Invoice.objects.create(total=10)
    converted.Payment.objects.create(invoice=invoice)
    assert node_of(invoice.id) == (1, 2)
    assert database.keys("shop_invoice", "total") == {-1: 1, -2: 2, -3: 3, 10: invoice.id}
    paid = converted.Invoice.objects.filter(payment__isnull=False).order_by("id")
    assert [item.id for item in paid] == [3, invoice.id]


def test_bulk_create_sets_converted_keys_in_one_statement(converted, database):
    with database.statements() as statements:
        made = converted.Invoice.objects.bulk_create(converted.Invoice(total=n) for n in range(100))
    assert verbs(statements) == ["INSERT"]
    assert {node_of(invoice.id) for invoice in made} == {(1, 2)}
    stored = database.keys("shop_invoice WHERE total >= 0", "total")
    assert stored == {invoice.total: invoice.id for invoice in made}


def test_sqlsequencereset_leaves_a_converted_table_working(converted):
    before = converted.Invoice.objects.create(total=1)
    reset = manage("sqlsequencereset", "shop", no_color=True)
    assert "shop_invoice" in reset
    connection.cursor().execute(reset)
    after = converted.Invoice.objects.create(total=2)
    assert after.id > before.id
    assert database_default("shop_invoice") == "snowflake_next(1, 2)"


def test_flush_and_loaddata_leave_a_converted_table_working(converted, database, tmp_path):
    before = converted.Invoice.objects.create(total=1)
    keys = database.keys("shop_invoice", "total")
    dump = tmp_path / "shop.json"
    dump.write_text(manage("dumpdata", "shop"))
    manage("flush", interactive=False)
    assert not converted.Invoice.objects.exists()

    with database.statements() as statements:
        manage("loaddata", dump)
    assert any("setval" in text and "shop_invoice" in text for text in statements)
    assert database.keys("shop_invoice", "total") == keys
    after = converted.Invoice.objects.create(total=2)
    assert after.id > before.id
    assert node_of(after.id) == (1, 2)


def test_the_conversion_can_be_reversed_and_run_again(converted):
    highest = converted.Invoice.objects.create(total=1).id
    manage("migrate", "shop", "0001")
    assert converted.Invoice.objects.create(total=2).id == highest + 1
    manage("migrate")
    assert converted.Invoice.objects.create(total=3).id > highest + 1
    assert database_default("shop_invoice") == "snowflake_next(1, 2)"


def test_a_32_bit_auto_field_silently_finds_no_snowflake_id(shop):
    manage("migrate")
    with isolate_apps("shop"):

        class Narrow(models.Model):
            id = models.AutoField(primary_key=True)

            class Meta:
                app_label = "shop"
                db_table = "shop_invoice"

    key = shop.Invoice.objects.create(total=1).id
    assert shop.Invoice.objects.filter(id=key).exists()
    assert not Narrow.objects.filter(id=key).exists()


def database_default(table):
    with connection.cursor() as cursor:
        columns = connection.introspection.get_table_description(cursor, table)
    return next(column.default for column in columns if column.name == "id")
