"""PostgreSQL's advisory locks. Like a file lock, one is freed when its holder dies."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.core.settings.fleet import POSTGRES_URL

psycopg2 = deferred("psycopg2")  # of the fleet extra

# The server notices within about two minutes that a holder's machine has gone.
KEEPALIVE = "-c tcp_keepalives_idle=60 -c tcp_keepalives_interval=10 -c tcp_keepalives_count=6"


@contextmanager
def advisory_lock(name: str, on_wait: Callable[[], None]) -> Iterator[None]:
    try:
        connection = psycopg2.connect(os.environ[POSTGRES_URL], connect_timeout=10, options=KEEPALIVE)
    except psycopg2.OperationalError as error:
        raise SupportgateError(f"PostgreSQL cannot be reached at {POSTGRES_URL}: {error}") from error
    connection.autocommit = True
    with closing(connection), connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(hashtextextended(%s, 0))", [name])
        if not cursor.fetchone()[0]:
            on_wait()
            cursor.execute("SELECT pg_advisory_lock(hashtextextended(%s, 0))", [name])
        yield
