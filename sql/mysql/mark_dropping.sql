{# If a later step gives up on a lock, this tells `status` to advise `drop`. #}
CREATE OR REPLACE SQL SECURITY INVOKER VIEW {{ quoted(view) }} AS
SELECT 1 AS being_dropped FROM DUAL
WHERE '{{ stamp }}' = '';
