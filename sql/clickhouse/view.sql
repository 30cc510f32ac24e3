CREATE OR REPLACE VIEW {{ view }} SQL SECURITY INVOKER AS (
  {{ query | indent }}
) COMMENT
  '{{ stamp }}';
