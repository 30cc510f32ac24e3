-- The Bayesian score by iteration, where a and b are the counts plus the priors.
CREATE OR REPLACE FUNCTION wilsonsql._bayes_exact(a double precision, b double precision, prior_up double precision, prior_down double precision, risk double precision)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1000
AS $$
BEGIN
    prior_up := wilsonsql._check_positive(prior_up, 'prior_up');
    prior_down := wilsonsql._check_positive(prior_down, 'prior_down');
    -- -ln(risk) is the log odds of 1 / (1 + risk), which itself rounds to 1 for a tiny risk.
    RETURN wilsonsql._beta_solve(-ln(wilsonsql._check_positive(risk, 'risk')), a, b);
END
$$;
