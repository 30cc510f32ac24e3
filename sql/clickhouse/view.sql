{# The keyword FINAL is an error on a plain MergeTree, and a script cannot choose by the engine. #}
{# The test names no database, since a view's currentDatabase() is its reader's. #}
CREATE OR REPLACE VIEW {{ layout.view }} SQL SECURITY INVOKER AS (
  {{ layout.query() | indent }}
  -- ClickHouse ignores the setting below for a reader who may not change it. Fail if that matters.
  WHERE NOT throwIf(
    (
      SELECT count() > 0 FROM system.tables
      WHERE NOT getSetting('final') AND name IN ({{ texts(layout.ranking.tables.values() | map(attribute="name") | unique(true)) }})
        AND match(engine, '(ing|Graphite)MergeTree|View|^(Alias|Buffer|Distributed|Merge)$')
    ),
    'This ranking needs the setting final. Give its reader readonly = 2, or final = 1.'
  )
  -- Leave out rows that have been replaced, deleted or cancelled, but not yet merged away.
  SETTINGS final = 1
) COMMENT
  '{{ stamp }}';
