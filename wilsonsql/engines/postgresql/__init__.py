"""PostgreSQL. Nothing imports its driver until there is a database to connect to."""

from wilsonsql.engines.postgresql.engine import PostgreSQL
from wilsonsql.syntax import dialects

ENGINE = PostgreSQL(dialects.POSTGRESQL)
