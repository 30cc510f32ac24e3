CREATE {{ "UNIQUE " if unique }}INDEX {{ quoted(name) }} ON {{ quoted(table) }} (
{% if stamp %}
  /* {{ stamp }} */
{% endif %}
{% for key in keys %}
  {{ key }}{{ "," if not loop.last }}
{% endfor %}
){{ " WHERE " ~ condition if condition }};
