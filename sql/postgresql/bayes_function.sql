{#
  The Bayesian score, tuned to one risk. The library's function also takes the risk as an argument.
  `patches` has a box and its score, or no score where no fit passed its check. Each is a statement
  of its own, and not a branch of one CASE, so that a transaction sets up only those that it runs.
#}
{% set risk_sql = "risk" if takes_risk else risk %}
-- The Bayesian score: the 1 / (1 + {{ risk_sql }}) quantile of the beta posterior.
CREATE OR REPLACE FUNCTION {{ name }}(up double precision, down double precision, prior_up double precision DEFAULT 1, prior_down double precision DEFAULT 1{{ ", risk double precision DEFAULT %r" % risk if takes_risk }})
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$
DECLARE
    a double precision := prior_up + CASE WHEN up BETWEEN 1e-100 AND 1e100 THEN up
        WHEN up > 1e100 AND up < 'Infinity' THEN 1e100 ELSE 0 END;
    b double precision := prior_down + CASE WHEN down BETWEEN 1e-100 AND 1e100 THEN down
        WHEN down > 1e100 AND down < 'Infinity' THEN 1e100 ELSE 0 END;
{% for variable, _ in variables if patches %}
    {{ variable }} double precision;
{% endfor %}
BEGIN
{% if patches %}
    IF {{ "risk = %r AND " % risk if takes_risk }}prior_up > 0 AND prior_down > 0
        AND a BETWEEN {{ smallest }} AND 1e101 AND b BETWEEN {{ smallest }} AND 1e101
    THEN
        -- With no downvotes and a flat prior, the distribution function is x^a.
        IF b = 1 THEN
            RETURN {{ 1 / (1 + risk) }} ^ (1/a);
        END IF;
        -- Rational functions fitted to the exact quantile at risk {{ "%g" % risk }}, to within 1e-9.
  {% for variable, value in variables %}
        {{ variable }} := {{ value }};
  {% endfor %}
  {% for box, score in patches %}
        {{ "IF" if loop.first else "ELSIF" }} {{ box.condition() }} THEN
    {% if score %}
            RETURN {{ score | indent(12) }};
    {% else %}
            NULL;  -- No fit passed its check, so the iteration takes over.
    {% endif %}
  {% endfor %}
        END IF;
    END IF;
{% endif %}
    RETURN wilsonsql._bayes_exact(a, b, prior_up, prior_down, {{ risk_sql }});
END
$$;
