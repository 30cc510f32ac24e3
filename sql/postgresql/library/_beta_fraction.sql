-- I_x(a, b) divided by x^a y^b / B(a, b), where y = 1 - x and gap = a y - b x is at least x - y.
-- This is the even part of the classical continued fraction. Written with the gap, as DiDonato
-- and Morris (1992) do, it keeps its digits however large a and b are.
CREATE OR REPLACE FUNCTION wilsonsql._beta_fraction(x double precision, y double precision, gap double precision, a double precision, b double precision, tolerance double precision)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$
DECLARE
    f double precision := a * (gap + 1) / (a + 1);
    -- Steed's method adds up the changes between convergents. These two stand for infinity, which
    -- lets the first term take the same path as the rest.
    d double precision := 1e50;
    change double precision := -1e50;
    k double precision := 0;
    q double precision;
BEGIN
    IF b <= 100 AND b = trunc(b) THEN
        -- For a whole b, as counts usually are, I is a sum of b terms that cost far less each.
        f := 1;
        FOR j IN 1..b::integer - 1 LOOP
            f := 1 + f * j / ((j - 1 + a) * y);
        END LOOP;
        RETURN f / ((b - 1 + a) * y);
    END IF;
    LOOP
        q := (a + k) * (a + b + k) * (k + 1) * (b - k - 1) * x * x
            / ((a + 2 * k + 1) * (a + 2 * k + 1) * d);
        k := k + 1;
        d := q + k + k * (b - k) * x / (a + 2 * k - 1)
            + (a + k) * (gap + 1 + k * (1 + y)) / (a + 2 * k + 1);
        change := -change * q / d;
        f := f + change;
        -- Callers stay where a few hundred terms are enough.
        EXIT WHEN abs(change) < tolerance * f OR k > 2000;
    END LOOP;
    RETURN 1 / f;
END
$$;
