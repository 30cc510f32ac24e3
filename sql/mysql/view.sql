{# As the invoker, so that it shows no reader what the table's grants would hide. #}
CREATE OR REPLACE SQL SECURITY INVOKER VIEW {{ layout.view }} AS
{{ layout.query() }}
  -- A view can have no comment, so a condition that is always true holds this.
{{ "  AND" if layout.is_indexed else "WHERE" }} '{{ stamp }}' <> '';
