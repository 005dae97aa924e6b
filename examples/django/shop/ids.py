"""pg_idgen's functions for Django."""

from django.db import connection, models

DC, WORKER = 1, 2


class SnowflakeNext(models.Func):
    function = "snowflake_next"
    output_field = models.BigIntegerField()


class SnowflakeTime(models.Func):
    function = "snowflake_time"
    output_field = models.DateTimeField()


class SnowflakePart(models.Func):
    """Takes `part`: dc, worker or sequence. It goes into the SQL as written."""

    template = "(snowflake_decode(%(expressions)s)).%(part)s"
    output_field = models.IntegerField()


class UuidV7(models.Func):
    function = "uuid_v7"
    output_field = models.UUIDField()


def draw_ids(count: int) -> list[int]:
    """New rising IDs, in one query."""
    query = "SELECT snowflake_next(%s, %s) FROM generate_series(1, %s)"
    with connection.cursor() as cursor:
        cursor.execute(query, [DC, WORKER, count])
        return [key for (key,) in cursor.fetchall()]
