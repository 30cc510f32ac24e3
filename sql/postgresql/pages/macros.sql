{# What the functions that read a ranking's view have in common. `own` gives a parameter or a
   variable a name that no column of the view has. #}
{# A plan that is cached while a table is small must stay fit for when it is large. #}
{% set SETTINGS = "SET jit = off SET enable_seqscan = off SET plan_cache_mode = force_generic_plan" %}

{% macro descending(row="v") %}{{ order | commas(row ~ ".{0} DESC") }}{% endmacro %}

{# Whether v comes after the row `last`, or there is no such row. An index can seek to this. #}
{% macro is_after() %}
({{ order | commas("v.{0}") }}) < ({% for name in order %}{% if name == score %}coalesce({{ own("last") }}.{{ name }}, 'NaN'){% elif loop.first %}{{ own("last") }}.{{ name }} IS NOT FALSE{% else %}{{ own("last") }}.{{ name }}{% endif %}{{ ", " if not loop.last }}{% endfor %})
{%- endmacro %}

{% macro require_counts(other) %}
IF ({{ own("n") }} >= 0) IS NOT TRUE OR {{ own(other) }} < 0 THEN
    RAISE invalid_parameter_value USING MESSAGE = 'n and {{ other }} must be 0 or more';
  END IF;
{%- endmacro %}

{% macro publish(signature) %}
COMMENT ON FUNCTION {{ name }}({{ signature }})
  IS {{ comment }};
GRANT EXECUTE ON FUNCTION {{ name }}({{ signature }}) TO PUBLIC;
{%- endmacro %}
