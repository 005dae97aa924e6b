from django.db import models

from shop.ids import DC, WORKER, SnowflakeNext, UuidV7


class Product(models.Model):
    """A new table, which has Snowflake keys from the start."""

    id = models.BigIntegerField(
        primary_key=True, db_default=SnowflakeNext(DC, WORKER), editable=False
    )
    public_id = models.UUIDField(db_default=UuidV7(), editable=False)
    name = models.TextField()


class Invoice(models.Model):
    """An existing table. Its BigAutoField stays; the second migration changes the default."""

    id = models.BigAutoField(primary_key=True)
    total = models.IntegerField()


class Payment(models.Model):
    invoice = models.ForeignKey(Invoice, on_delete=models.CASCADE)
