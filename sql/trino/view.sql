CREATE OR REPLACE VIEW {{ layout.view }} SECURITY INVOKER AS
{{ layout.query() }}
-- Not every connector shows a view's comment, so a condition that is always true holds this.
WHERE '{{ stamp }}' <> '';
