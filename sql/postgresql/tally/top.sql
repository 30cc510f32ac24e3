{# NAME_top for a tally. It stands beside the view, and follows it when that is renamed. #}
CREATE OR REPLACE FUNCTION {{ relation(name) }}(n bigint{% for parent in parents %}, {{ parent_names[loop.index0] }} wilsonsql_rows.{{ parent }}%TYPE{% endfor %})
RETURNS SETOF {{ relation(view) }} LANGUAGE sql STABLE ROWS 20 BEGIN ATOMIC
  {{ select | indent }}
  ORDER BY {{ order | commas("{0} DESC") }};
END;
COMMENT ON FUNCTION {{ relation(name) }}(bigint{% for parent in parents %}, wilsonsql_rows.{{ parent }}%TYPE{% endfor %})
  IS {{ comment }};
GRANT EXECUTE ON FUNCTION {{ relation(name) }}(bigint{% for parent in parents %}, wilsonsql_rows.{{ parent }}%TYPE{% endfor %}) TO PUBLIC;
