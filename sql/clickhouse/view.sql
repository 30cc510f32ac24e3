CREATE OR REPLACE VIEW {{ layout.view }} SQL SECURITY INVOKER AS (
  {{ layout.query() | indent }}
) COMMENT
  '{{ stamp }}';
