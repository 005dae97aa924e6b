"""libpq takes the rest of the connection from PGHOST, PGPORT, PGUSER and PGPASSWORD."""

import os

DATABASES = {
    "default": {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"]},
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
INSTALLED_APPS = ["shop"]
TIME_ZONE = "UTC"
