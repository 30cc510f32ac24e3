{{ command | default("CREATE VIEW") }} {{ layout.view }} COMMENT
  '{{ stamp }}' AS
{{ layout.query() }};
