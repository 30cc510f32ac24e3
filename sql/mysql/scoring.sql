{# Not generated columns: MySQL refuses a dump that has values for those, and some programs' do. #}
{% for event in ("INSERT", "UPDATE") %}
CREATE {{ "OR REPLACE TRIGGER" if layout.has_conditional_ddl else "TRIGGER IF NOT EXISTS" }} {{ quoted(layout.name("score_" ~ event | lower)) }}
BEFORE {{ event }} ON {{ tally.table }} FOR EACH ROW
BEGIN
  SET
{% for column, value in tally.computed.items() %}
    NEW.{{ column }} = {{ value }}{{ ";" if loop.last else "," }}
{% endfor %}
END;
{% endfor %}
