"""MariaDB, which has MySQL's objects."""

from wilsonsql.engines.mysql import MySQL
from wilsonsql.engines.mysql.layout import MySQLLayout


class MariaDBLayout(MySQLLayout):
    has_conditional_ddl = True
    fires_for_ignored_rows = True


class MariaDB(MySQL):
    client = "mariadb --default-character-set=utf8mb4 DATABASE < FILE"
    layout_class = MariaDBLayout
    oldest = (10, 6)
    explain = "EXPLAIN EXTENDED"


ENGINE = MariaDB("mariadb")
