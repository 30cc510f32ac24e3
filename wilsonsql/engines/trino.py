"""Trino: a script of views."""

from wilsonsql.engines.common.layout import PortableLayout
from wilsonsql.engines.common.scripts import ViewEngine
from wilsonsql.engines.common.templates import Templates


class TrinoLayout(PortableLayout):
    templates = Templates("trino")


class Trino(ViewEngine[TrinoLayout]):
    client = "trino --catalog CATALOG --schema SCHEMA --file FILE"
    effects = "It locks nothing. The view has its reader's rights."
    layout_class = TrinoLayout


ENGINE = Trino("trino")
