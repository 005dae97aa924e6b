import json

from django.core.management.base import BaseCommand

from shop.bulk import create_products
from shop.ids import SnowflakePart, SnowflakeTime
from shop.models import Invoice, Product


class Command(BaseCommand):
    help = "Inserts rows, then prints their keys and one key's fields as JSON."

    def handle(self, *args: object, **options: object) -> None:
        product = Product.objects.create(name="single")
        batch = create_products([f"item {number}" for number in range(100)])
        invoice = Invoice.objects.create(total=10)
        decoded = Product.objects.values(
            generated_at=SnowflakeTime("id"),
            dc=SnowflakePart("id", part="dc"),
            worker=SnowflakePart("id", part="worker"),
            sequence=SnowflakePart("id", part="sequence"),
        ).get(id=product.id)

        # As text, so that any reader of the JSON gets every digit.
        report = {
            "id": str(product.id),
            "public_id": product.public_id,
            "decoded": decoded,
            "batch": [str(item.id) for item in batch],
            "invoice": str(invoice.id),
        }
        self.stdout.write(json.dumps(report, default=str))
