"""Trino: a script of views."""

from typing import ClassVar

from wilsonsql.engines.common.layout import PortableLayout
from wilsonsql.engines.common.scripts import ViewEngine
from wilsonsql.lifecycle.features import Feature


class Trino(ViewEngine[PortableLayout]):
    can: ClassVar = {
        Feature.SCRIPT: "plain view",
        Feature.VOTES: "plain view",
        Feature.DECAY: "plain view",
        Feature.PRIOR_TABLE: "plain view",
    }
    client = "trino --catalog CATALOG --schema SCHEMA --file FILE"
    layout_class = PortableLayout

    def summary(self, layout: PortableLayout) -> list[str]:
        return [*super().summary(layout), "It locks nothing. The view has its reader's rights."]


ENGINE = Trino("trino")
