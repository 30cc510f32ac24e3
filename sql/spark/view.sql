CREATE VIEW {{ view }} COMMENT
  '{{ stamp }}' AS
{{ query }};
