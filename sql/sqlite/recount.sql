{% from "sqlite/macros.sql" import add, copy_items %}
{% set tally = layout.tally %}
DELETE FROM {{ tally.table }};

{{ copy_items(tally, "{0} IS NOT NULL") }}
{% if tally.has_votes %}
{% call add(tally) %}
{{ tally.totals }}
{% endcall %}
{% endif %}
