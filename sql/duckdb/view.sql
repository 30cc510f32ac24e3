CREATE OR REPLACE VIEW {{ view }} AS
{{ query }};

COMMENT ON VIEW {{ view }} IS
  '{{ stamp }}';
