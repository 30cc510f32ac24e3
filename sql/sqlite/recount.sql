{% from "sqlite/macros.sql" import add, copy_items %}
DELETE FROM {{ tally.table }};

{{ copy_items(tally, "{0} IS NOT NULL") }}
{% call add(tally) %}
{{ tally.totals }}
{% endcall %}
