{# What the ranking's view reads: the tally's index merged with the backlog, or else a fresh count.
   A reader must be able to read the sources, and sees only the items that row security shows it. #}
{% set items = sources[0] %}
{% set hidden = "row_security_active(" ~ items.oid ~ ")" %}
{% set unchanged = (keys[0] if not keys[1:] else "(" ~ keys | commas ~ ")") ~ " NOT IN (SELECT * FROM changed_keys())" %}
{% if parent_reads and counts %}
CREATE OR REPLACE VIEW vote_indexes AS
SELECT indexrelid FROM pg_index JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])
WHERE indrelid = {{ sources[1].oid }} AND attname = {{ literal(item_name) }} AND indisvalid AND indpred IS NULL{% if via_name %} AND EXISTS (
  SELECT FROM pg_index JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])
  WHERE indrelid = {{ sources[2].oid }} AND attname = {{ literal(via_name) }} AND indisvalid AND indpred IS NULL){% endif %};

{% endif %}
CREATE OR REPLACE FUNCTION counted_items() RETURNS SETOF tally
LANGUAGE sql STABLE ROWS 1 SECURITY DEFINER SET row_security = off SET jit = off
BEGIN ATOMIC SELECT * FROM counted WHERE is_ranked; END;

-- These run with the reader's own rights, and fail unless it may read the sources.
CREATE OR REPLACE FUNCTION sees_everything() RETURNS boolean LANGUAGE sql STABLE
{% for source in [items] + guarded %}
{{ "RETURN" if loop.first else "  AND" }} has_table_privilege({{ source.oid }}, 'SELECT')
  AND NOT row_security_active({{ source.oid }}){{ ";" if loop.last }}
{% endfor %}
CREATE OR REPLACE FUNCTION is_visible({{ keys | commas("tally.{0}%TYPE") }}) RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM item_columns AS r WHERE {% for read in items.keys.values() %}{{ " AND " if not loop.first }}r.{{ read }} = ${{ loop.index }}{% endfor %});
CREATE OR REPLACE FUNCTION parts_to_read() RETURNS text[] LANGUAGE sql STABLE SET jit = off
BEGIN ATOMIC
{% for source in guarded %}
  SELECT refuse({{ source.oid }}) WHERE row_security_active({{ source.oid }});
{% endfor %}
  SELECT FROM {{ ([items] + guarded) | map(attribute="word") | commas("{0}_columns") }} WHERE false;
  SELECT CASE
{% if parent_reads %}
    WHEN first_to_count() IS NOT NULL THEN '{each}'
{% endif %}
    WHEN why_stale() IS NOT NULL THEN '{other}'::text[]
{% if not decays %}
    WHEN NOT {{ hidden }} THEN '{tally,backlog}'
    WHEN row_security_active('tally'::regclass) THEN '{tally,other}' ELSE '{other}'
{% else %}
    ELSE '{tally,backlog}'
{% endif %}
  END;
END;
{% if decays %}

-- A row's counts and score as they are now.
CREATE OR REPLACE FUNCTION decayed(t tally) RETURNS TABLE ({{ live_types | commas("{0} {1}") }})
LANGUAGE sql STABLE BEGIN ATOMIC
  SELECT {{ live.values() | commas }}
  FROM (
    SELECT{% for name in arguments %} t.{{ name }},{% endfor %}

{% for count in counts %}
      t.{{ count }}_weight * wilsonsql._fade(as_of - floor(t.clock), 1) + CASE
        WHEN t.future_votes IS NULL THEN 0
        ELSE (SELECT sum(f.{{ count }}::float8 * wilsonsql._fade(as_of - f.at, 1)) FROM unnest(t.future_votes) AS f)
      END AS {{ count }}{{ "," if not loop.last }}
{% endfor %}
    FROM (SELECT greatest((SELECT {{ now }}), t.clock) AS as_of) AS now
    OFFSET 0) AS counts;
END;
{% else %}
CREATE OR REPLACE FUNCTION other_items() RETURNS SETOF tally
LANGUAGE sql STABLE ROWS 1 SET jit = off BEGIN ATOMIC
  SELECT * FROM (
    SELECT * FROM counted_items() WHERE why_stale() IS NOT NULL UNION ALL
    SELECT * FROM changed_items() WHERE why_stale() IS NULL UNION ALL
    SELECT * FROM tally WHERE why_stale() IS NULL AND NOT row_security_active('tally'::regclass)
      AND {{ unchanged }}
  ) AS t WHERE NOT {{ hidden }} OR is_visible({{ keys | commas }});
END;
{% endif %}

-- The tally, with the items that have a backlog brought up to date; or else a fresh count.
CREATE OR REPLACE VIEW wilsonsql_rows WITH ({{ "security_barrier" if decays else "security_invoker" }}) AS
SELECT {{ shown | commas }} FROM (
  SELECT *, 'tally' AS part FROM tally UNION ALL
  SELECT *, 'backlog' FROM changed_items() UNION ALL
  SELECT *, 'other' FROM {{ "counted_items" if decays else "other_items" }}(){{ " UNION ALL" if parent_reads }}
{% if parent_reads %}
  {# The CASE gives the tally's type, and leaves the planner the item's own column to seek by. #}
  SELECT {% for name in columns %}{{ "CASE WHEN true THEN r." ~ parent_reads[name] ~ " ELSE c." ~ name ~ " END" if name in parent_reads else "c." ~ name }}, {% endfor %}'each'
  FROM item_columns AS r, counted_item({{ items.keys.values() | commas("r.{0}") }}) AS c WHERE r.{{ items.reads[0] }} >= first_to_count()
{% endif %}
) AS t{% if decays %}, decayed(ROW({{ columns | commas("t.{0}") }})) AS now{% endif %}

WHERE is_ranked AND (part <> 'tally' OR {{ unchanged }})
{% if decays %}
  AND ({{ keys | commas }}) IN (SELECT {{ items.keys.values() | commas }} FROM item_columns)
{% endif %}
  AND part = ANY ((SELECT CASE WHEN sees_everything() AND why_stale() IS NULL
    THEN '{tally,backlog}' ELSE parts_to_read() END)::text[]);
