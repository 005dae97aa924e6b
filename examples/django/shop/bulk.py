"""bulk_create for a model whose key is a db_default."""

from shop.ids import draw_ids
from shop.models import Product


def create_products(names: list[str]) -> list[Product]:
    """Two statements for any number of products, and each object has its key."""
    keys = draw_ids(len(names))
    products = [Product(id=key, name=name) for key, name in zip(keys, names, strict=True)]
    return Product.objects.bulk_create(products)
