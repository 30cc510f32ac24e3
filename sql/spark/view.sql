CREATE {{ "OR REPLACE " if replace }}VIEW {{ view }} COMMENT
  '{{ stamp }}' AS
{{ query }};
