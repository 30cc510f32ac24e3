"""A live engine that the package knows nothing of. It keeps its data in a SQLite file."""

from dataclasses import replace

from wilsonsql.engines.sqlite import SQLite
from wilsonsql.syntax import dialects


class ToyDB(SQLite):
    client = "toydb DATABASE < FILE"
    drivers = ()  # a connection of sqlite3 stays SQLite's


ENGINE = ToyDB(replace(dialects.find("sqlite"), name="toydb2", title="ToyDB"))
