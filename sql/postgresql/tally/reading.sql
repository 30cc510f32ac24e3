{# What the ranking's view reads: the tally's index merged with the backlog, or else a fresh count.
   A reader must be able to read the sources, and sees only the items that row security shows it. #}
{% set items = sources[0] %}
{% set hidden = "row_security_active(" ~ items.oid ~ ")" %}
{% if parents and counts %}
CREATE OR REPLACE VIEW vote_indexes AS
SELECT indexrelid FROM pg_index JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])
WHERE indrelid = {{ sources[1].oid }} AND attname = {{ literal(item_name) }} AND indisvalid AND indpred IS NULL;

{% endif %}
CREATE OR REPLACE FUNCTION counted_items() RETURNS SETOF tally
LANGUAGE sql STABLE ROWS 1 SECURITY DEFINER SET row_security = off SET jit = off
BEGIN ATOMIC SELECT * FROM counted WHERE is_ranked; END;

-- These run with the reader's own rights.
CREATE OR REPLACE FUNCTION is_visible({{ keys | commas("tally.{0}%TYPE") }}) RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM item_columns AS r WHERE {% for read in items.keys.values() %}{{ " AND " if not loop.first }}r.{{ read }} = ${{ loop.index }}{% endfor %});
CREATE OR REPLACE FUNCTION check_reader() RETURNS boolean LANGUAGE sql STABLE BEGIN ATOMIC
{% for source in guarded %}
  SELECT refuse({{ source.oid }}) WHERE row_security_active({{ source.oid }});
{% endfor %}
  SELECT NOT EXISTS (SELECT FROM {{ ([items] + guarded) | map(attribute="word") | commas("{0}_columns") }} WHERE false);
END;
CREATE OR REPLACE FUNCTION may_read() RETURNS boolean LANGUAGE sql STABLE
RETURN has_table_privilege({{ items.oid }}, 'SELECT'){% for source in guarded %} AND has_table_privilege({{ source.oid }}, 'SELECT') AND NOT row_security_active({{ source.oid }}){% endfor %} OR check_reader();
CREATE OR REPLACE FUNCTION parts_to_read() RETURNS text[] LANGUAGE sql STABLE
RETURN CASE
  WHEN NOT may_read() THEN NULL
{% if decays %}
  WHEN why_stale(false) IS NULL THEN '{tally,backlog}'::text[]
{% else %}
  WHEN NOT {{ hidden }} AND why_stale(false) IS NULL THEN '{tally,backlog}'::text[]
  WHEN row_security_active('tally'::regclass) AND why_stale() IS NULL THEN '{tally,other}'
{% endif %}
{% if parents %}
  WHEN first_to_count() IS NOT NULL THEN '{each}'
{% endif %}
  ELSE '{other}'
END;
{% if not decays %}
CREATE OR REPLACE FUNCTION other_items() RETURNS SETOF tally
LANGUAGE sql STABLE STRICT ROWS 1 SET jit = off BEGIN ATOMIC
  SELECT * FROM (
    SELECT * FROM changed_items() WHERE 'tally' = ANY (parts_to_read())
    UNION ALL SELECT * FROM counted_items() WHERE 'tally' <> ALL (parts_to_read())
  ) AS t WHERE NOT {{ hidden }} OR is_visible({{ keys | commas }});
END;
{% endif %}

{% if decays %}
-- A row's counts and score as they are now.
CREATE OR REPLACE FUNCTION decayed(t tally) RETURNS TABLE ({{ live_types | commas("{0} {1}") }})
LANGUAGE sql STABLE BEGIN ATOMIC
  SELECT {{ live.values() | commas }} FROM (
    SELECT {% for name in arguments %}t.{{ name }}, {% endfor %}

{% for count in counts %}
      t.{{ count }}::float8 * wilsonsql._fade(as_of - floor(t.clock), 1) + CASE WHEN t.future_votes IS NULL THEN 0 ELSE (SELECT sum(f.{{ count }}::float8 * wilsonsql._fade(as_of - f.at, 1)) FROM unnest(t.future_votes) AS f) END AS {{ count }}{{ "," if not loop.last }}
{% endfor %}
    FROM (SELECT greatest((SELECT {{ now }}), t.clock) AS as_of) AS now OFFSET 0) AS counts;
END;

CREATE OR REPLACE VIEW wilsonsql_rows WITH (security_barrier) AS
SELECT {{ shown | commas }} FROM (
{% else %}
-- Under row security the reader goes to the tally itself, whose policy is applied before the
-- reader's own conditions. A repair switches that on.
CREATE OR REPLACE VIEW unsecured AS
SELECT FROM pg_class WHERE oid IN ({{ items.oid }}, 'tally'::regclass) AND relrowsecurity
  AND NOT EXISTS (SELECT FROM pg_class WHERE relnamespace = to_regnamespace(current_schema())
    AND relname = 'wilsonsql_rows' AND reloptions IS NOT NULL) LIMIT 1;
IF is_new THEN
  CREATE POLICY readers ON tally FOR SELECT USING (NOT {{ hidden }} OR is_visible({{ keys | commas }}));
END IF;
CREATE OR REPLACE VIEW wilsonsql_rows AS
SELECT {{ shown | commas }} FROM (
{% endif %}
  SELECT *, 'tally' AS part FROM tally
  UNION ALL SELECT *, 'backlog' FROM changed_items()
  UNION ALL SELECT *, 'other' FROM {{ "counted_items" if decays else "other_items" }}()
{% if parents %}
  {# The CASE gives the tally's type, and leaves the planner the item's own column to seek by. #}
  UNION ALL SELECT {% for name in columns %}{{ "CASE WHEN true THEN r." ~ parent_reads[name] ~ " ELSE c." ~ name ~ " END" if name in parents else "c." ~ name }}, {% endfor %}'each' FROM item_columns AS r, counted_item({{ items.keys.values() | commas("r.{0}") }}) AS c
    WHERE r.{{ items.reads[0] }} >= first_to_count()
{% endif %}
) AS t{% if decays %}, decayed(ROW({{ columns | commas("t.{0}") }})) AS now{% endif %}

WHERE is_ranked AND part = ANY ((SELECT parts_to_read())::text[])
  AND (part <> 'tally' OR ({{ keys | commas }}) NOT IN (SELECT * FROM changed_keys())){% if decays %}

  AND ({{ keys | commas }}) IN (SELECT {{ items.keys.values() | commas }} FROM item_columns){% endif %};
{% if not decays %}
IF (SELECT relrowsecurity FROM pg_class WHERE oid = 'tally'::regclass) AND NOT is_new THEN
  ALTER VIEW wilsonsql_rows SET (security_invoker);
END IF;
{% endif %}
