CREATE OR REPLACE VIEW {{ layout.view }} AS
{{ layout.query() }};

COMMENT ON VIEW {{ layout.view }} IS
  '{{ stamp }}';
