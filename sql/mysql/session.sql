{% if restore %}
SET
{% for name in settings %}
  {{ name }} = @wilsonsql_{{ name }}{{ ";" if loop.last else "," }}
{% endfor %}
{% else %}
SET
{% for name, value in settings.items() %}
  @wilsonsql_{{ name }} = @@{{ name }}, {{ name }} = {{ value }}{{ ";" if loop.last else "," }}
{% endfor %}
{% endif %}
