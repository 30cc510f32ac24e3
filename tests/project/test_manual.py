"""The manual's examples that need an engine with a server of its own."""

import pytest
from manual import PAGES, blocks

from wilsonsql import reference


@pytest.mark.on("spark")
def test_the_examples_for_spark(sql):
    names = {"frame": sql.session.range(1).selectExpr("118 AS positive", "25 AS negative")}
    for block in (block for page in PAGES for block in blocks(page) if block.needs_spark):
        exec(block.code, names)
    assert names["scored"].first().score == pytest.approx(reference.wilson_lower(118, 25))
