CREATE OR REPLACE VIEW {{ view }} SECURITY INVOKER AS
{{ query }}
-- Not every connector shows a view's comment, so a condition that is always true holds this.
WHERE '{{ stamp }}' <> '';
