{% set settings = {
  "sql_mode": text(sql_mode),
  "lock_wait_timeout": 1,
  "innodb_lock_wait_timeout": 1,
  "group_concat_max_len": 1000000,
} %}
SET
{% for name, value in settings.items() %}
{% if restore %}
  {{ name }} = @wilsonsql_{{ name }}{{ ";" if loop.last else "," }}
{% else %}
  @wilsonsql_{{ name }} = @@{{ name }}, {{ name }} = {{ value }}{{ ";" if loop.last else "," }}
{% endif %}
{% endfor %}
