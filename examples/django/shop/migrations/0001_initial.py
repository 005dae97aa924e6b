from django.contrib.postgres.operations import CreateExtension
from django.db import migrations, models

from shop.ids import SnowflakeNext, UuidV7


class Migration(migrations.Migration):
    initial = True

    operations = (
        CreateExtension("pg_idgen"),
        migrations.CreateModel(
            "Product",
            [
                (
                    "id",
                    models.BigIntegerField(
                        primary_key=True,
                        db_default=SnowflakeNext(1, 2),
                        editable=False,
                        serialize=False,
                    ),
                ),
                ("public_id", models.UUIDField(db_default=UuidV7(), editable=False)),
                ("name", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            "Invoice",
            [
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("total", models.IntegerField()),
            ],
        ),
        migrations.CreateModel(
            "Payment",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("invoice", models.ForeignKey("shop.Invoice", on_delete=models.CASCADE)),
            ],
        ),
    )
