{# A script written with no database does not know the types, so it has a query give them. #}
CREATE TABLE {{ tally.table }} AS
SELECT {{ tally.uncollated | commas }} FROM {{ tally.items }} WHERE FALSE;

{% for column, type in tally.collated.items() %}
ALTER TABLE {{ tally.table }} ADD {{ column }} {{ type }};

{% endfor %}
{% if tally.generated.steps %}
-- The virtual columns do the work of math functions, which some clients lack.
{% endif %}
{% for definition in tally.generated.definitions %}
ALTER TABLE {{ tally.table }} ADD
  {{ definition }};
{% endfor %}
