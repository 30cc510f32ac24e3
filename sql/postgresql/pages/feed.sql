{# It reads only the view, with its caller's rights. PostgreSQL has no way to write "an array of
   this column's type", so that is put in as the statement runs. #}
{% import "postgresql/pages/macros.sql" as pages with context %}
{% set n, given, cap, last, share = own("n"), own("parents"), own("per_parent"), own("last"), own("share") %}
{% set parent, heads = parents[0], own("heads") %}
{% set afters = {} %}
{% for key in keys %}{% set _ = afters.update({key: own("after" ~ ("_" ~ loop.index if keys[1:] else ""))}) %}{% endfor %}
{% set each_parent = "(SELECT DISTINCT unnest(" ~ given ~ ")) AS p (parent)" %}
{% set rows = "SELECT * FROM " ~ view ~ " AS v WHERE v." ~ parent ~ " = p.parent" %}
{% set best = "ORDER BY " ~ pages.descending() ~ (", v." ~ parent ~ " DESC" if parent not in keys else "") ~ " LIMIT " ~ n %}
EXECUTE replace($feed$
CREATE OR REPLACE FUNCTION {{ name }}({{ n }} bigint, {{ given }} $array$, {{ cap }} bigint = NULL{% for key, after in afters.items() %}, {{ after }} {{ view }}.{{ key }}%TYPE = (NULL::{{ view }}).{{ key }}{% endfor %})
RETURNS SETOF {{ view }}
LANGUAGE plpgsql STABLE ROWS 20 SET search_path FROM CURRENT
{{ pages.SETTINGS }} AS $$
#variable_conflict use_column
DECLARE
  {{ last }} {{ view }};
  {{ share }} bigint := 2 * least({{ n }}, 1e9::bigint) / greatest(cardinality({{ given }}), 2) + 1;
BEGIN
  {{ pages.require_counts("per_parent") }}
  IF {{ afters.values() | any("{0} IS NOT NULL") }} THEN
    BEGIN
      SELECT * INTO STRICT {{ last }} FROM {{ view }} AS v WHERE v.{{ parent }} = ANY ({{ given }}) AND {{ afters | all("v.{0} = {1}") }};
    EXCEPTION WHEN no_data_found OR too_many_rows THEN
      RAISE invalid_parameter_value USING
        MESSAGE = 'after is not the key of one row of these parents',
        HINT = 'Give the last key that was shown. If its row has gone, give the one before.';
    END;
  END IF;
  IF {{ cap }} IS NOT NULL THEN  -- The cap counts the rows of earlier pages too.
    RETURN QUERY SELECT v.* FROM {{ each_parent }}, LATERAL (
      {{ rows }}
      ORDER BY {{ pages.descending() }} LIMIT least({{ cap }}, CASE WHEN {{ last }}.{{ score }} IS NULL THEN {{ n }} END)
    ) AS v WHERE {{ pages.is_after() }}
    {{ best }};
  ELSE  -- Each parent is asked for a share, and asked for more only if all of that is wanted.
    RETURN QUERY WITH {{ heads }} AS (
      SELECT v.* FROM {{ each_parent }}, LATERAL (
        {{ rows }}
          AND {{ pages.is_after() }}
        ORDER BY {{ pages.descending() }} LIMIT {{ share }}
      ) AS v {{ best }}
    )
    SELECT * FROM (
      TABLE {{ heads }} UNION ALL
      SELECT v.* FROM (
        SELECT h.{{ parent }} FROM {{ heads }} AS h GROUP BY 1 HAVING count(*) = {{ share }}
      ) AS p (parent), LATERAL (
        {{ rows }}
          AND {{ pages.is_after() }}
        ORDER BY {{ pages.descending() }}
        OFFSET {{ share }} LIMIT {{ n }} - {{ share }}
      ) AS v
    ) AS v {{ best }};
  END IF;
END $$;
{% set signature %}bigint, $array$, bigint{% for key in keys %}, {{ view }}.{{ key }}%TYPE{% endfor %}{% endset %}
{{ pages.publish(signature) }}
$feed$, '$array$', pg_typeof(ARRAY[(NULL::{{ view }}).{{ parent }}])::text);
