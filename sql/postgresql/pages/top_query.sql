{# What NAME_top runs, for counters. Its body is bound, so it follows whatever is renamed. #}
{% import "postgresql/pages/macros.sql" as pages with context %}
{% from "postgresql/pages/gravity.sql" import search %}
{% set n = own("n") %}
{% set rows %}
SELECT * FROM (
  {{ select | indent }}
) AS r{% for parent in parents %} {{ "WHERE" if loop.first else "AND" }} r.{{ parent }} = {{ own("parent_" ~ loop.index) }}{% endfor %}
{% endset %}
CREATE OR REPLACE FUNCTION {{ name }}({{ n }} bigint{% for parent in parents %}, {{ own("parent_" ~ loop.index) }} {{ view }}.{{ parent }}%TYPE{% endfor %})
RETURNS SETOF {{ view }} LANGUAGE sql STABLE BEGIN ATOMIC
  {{ search(rows, n, order[0] if order[0] != score, score, order[order.index(score) + 1:], gravity, own) | indent }}
  -- Row security keeps a query from seeking in an index of expressions, so then all are scored.
  SELECT {{ columns | commas("v.{0}") }} FROM (
    SELECT * FROM {{ own("candidates") }} WHERE NOT row_security_active({{ table }}) UNION ALL
    SELECT * FROM {{ own("ranked") }} WHERE row_security_active({{ table }})
  ) AS v ORDER BY {{ pages.descending() }} LIMIT {{ n }};
END;
{% set signature %}bigint{% for parent in parents %}, {{ view }}.{{ parent }}%TYPE{% endfor %}{% endset %}
{{ pages.publish(signature) }}
