-- query --key id
SELECT id, CASE WHEN up > 0
  THEN (up + 1.9208 - 1.96 * SQRT(up / (up + down) * down + 0.9604)) / (up + down + 3.8416)
  ELSE 0.0 END AS ci_lower_bound
FROM (
  SELECT id,
    CASE WHEN toFloat64(positive) BETWEEN 1e-100 AND 1e100
      THEN toFloat64(positive) ELSE 0.0 END AS up,
    CASE WHEN toFloat64(negative) BETWEEN 1e-100 AND 1e100
      THEN toFloat64(negative) ELSE 0.0 END AS down
  FROM comments) AS counts
WHERE up > 0 OR down > 0
ORDER BY ci_lower_bound DESC LIMIT 20 SETTINGS final = 1

-- query --key id --columns body,user --where 'post_id = 1'
SELECT id, body, "user", CASE WHEN up > 0
  THEN (up + 1.9208 - 1.96 * SQRT(up / (up + down) * down + 0.9604)) / (up + down + 3.8416)
  ELSE 0.0 END AS ci_lower_bound
FROM (
  SELECT id, body, "user",
    CASE WHEN toFloat64(positive) BETWEEN 1e-100 AND 1e100
      THEN toFloat64(positive) ELSE 0.0 END AS up,
    CASE WHEN toFloat64(negative) BETWEEN 1e-100 AND 1e100
      THEN toFloat64(negative) ELSE 0.0 END AS down
  FROM comments WHERE post_id = 1) AS counts
WHERE up > 0 OR down > 0
ORDER BY ci_lower_bound DESC LIMIT 20 SETTINGS final = 1

-- query --where 'post_id = 1'
SELECT *, CASE WHEN toFloat64(positive) BETWEEN 1e-100 AND 1e100
  THEN CASE WHEN toFloat64(negative) BETWEEN 1e-100 AND 1e100
    THEN 1 / (1 + toFloat64(negative) / toFloat64(positive))
      / (1 + (1.9208
        + 1.96 * SQRT(0.9604 + 1 / (1 / toFloat64(positive) + 1 / toFloat64(negative))))
        / toFloat64(positive))
    ELSE 1 / (1 + 3.8416 / toFloat64(positive)) END
  ELSE 0.0 END AS ci_lower_bound
FROM comments WHERE post_id = 1
  AND (toFloat64(positive) BETWEEN 1e-100 AND 1e100 OR toFloat64(negative) BETWEEN 1e-100 AND 1e100)
ORDER BY ci_lower_bound DESC LIMIT 20 SETTINGS final = 1

-- query --key id --total votes
SELECT id, CASE WHEN up > 0
  THEN (up + 1.9208 - 1.96 * SQRT(up / (up + down) * down + 0.9604)) / (up + down + 3.8416)
  ELSE 0.0 END AS ci_lower_bound
FROM (
  SELECT id,
    CASE WHEN toFloat64(positive) BETWEEN 1e-100 AND 1e100
      THEN toFloat64(positive) ELSE 0.0 END AS up,
    GREATEST(CASE WHEN toFloat64(votes) BETWEEN 1e-100 AND 1e100 THEN toFloat64(votes) ELSE 0.0 END
      - CASE
        WHEN toFloat64(positive) BETWEEN 1e-100 AND 1e100 THEN toFloat64(positive) ELSE 0.0
      END,
      0.0) AS down
  FROM comments) AS counts
WHERE up > 0 OR down > 0
ORDER BY ci_lower_bound DESC LIMIT 20 SETTINGS final = 1

-- query --key id --score mean
SELECT id, (up + 1.0) / (up + 1.0 + down + 1.0) AS ci_lower_bound
FROM (
  SELECT id,
    CASE WHEN toFloat64(positive) BETWEEN 1e-100 AND 1e100
      THEN toFloat64(positive) ELSE 0.0 END AS up,
    CASE WHEN toFloat64(negative) BETWEEN 1e-100 AND 1e100
      THEN toFloat64(negative) ELSE 0.0 END AS down
  FROM comments) AS counts
WHERE up > 0 OR down > 0
ORDER BY ci_lower_bound DESC LIMIT 20 SETTINGS final = 1

-- query --key id --score stars
SELECT id, ((n1 + (2 * n2) + (3 * n3) + (4 * n4) + (5 * n5) + 15.0)
  - 1.65 * SQRT(GREATEST((n1 + (4 * n2) + (9 * n3) + (16 * n4) + (25 * n5) + 55.0)
    * (n1 + n2 + n3 + n4 + n5 + 5.0)
    - POWER((n1 + (2 * n2) + (3 * n3) + (4 * n4) + (5 * n5) + 15.0), 2),
    0.0)
    / ((n1 + n2 + n3 + n4 + n5 + 5.0) + 1)))
  / (n1 + n2 + n3 + n4 + n5 + 5.0) AS ci_lower_bound
FROM (
  SELECT id,
    CASE WHEN toFloat64(comments.n1) BETWEEN 1e-100 AND 1e100
      THEN toFloat64(comments.n1) ELSE 0.0 END AS n1,
    CASE WHEN toFloat64(comments.n2) BETWEEN 1e-100 AND 1e100
      THEN toFloat64(comments.n2) ELSE 0.0 END AS n2,
    CASE WHEN toFloat64(comments.n3) BETWEEN 1e-100 AND 1e100
      THEN toFloat64(comments.n3) ELSE 0.0 END AS n3,
    CASE WHEN toFloat64(comments.n4) BETWEEN 1e-100 AND 1e100
      THEN toFloat64(comments.n4) ELSE 0.0 END AS n4,
    CASE WHEN toFloat64(comments.n5) BETWEEN 1e-100 AND 1e100
      THEN toFloat64(comments.n5) ELSE 0.0 END AS n5
  FROM comments) AS counts
WHERE n1 > 0 OR n2 > 0 OR n3 > 0 OR n4 > 0 OR n5 > 0
ORDER BY ci_lower_bound DESC LIMIT 20 SETTINGS final = 1

-- query --key id --score hot
SELECT id, SIGN(net) * LN(GREATEST(ABS(net), 1.0)) / LN(10.0)
  + (seconds - 1134028003) / 45000 AS ci_lower_bound
FROM (
  SELECT id,
    CASE WHEN toFloat64(positive) BETWEEN 1e-100 AND 1e100
      THEN toFloat64(positive) ELSE 0.0 END AS up,
    CASE WHEN toFloat64(negative) BETWEEN 1e-100 AND 1e100
      THEN toFloat64(negative) ELSE 0.0 END AS down,
    LEAST(COALESCE(GREATEST(COALESCE(COALESCE((toUnixTimestamp64Micro(toDateTime64(created_at,
      6, 'UTC'))
      / 1e6),
      -1e13),
      -1e13),
      -1e13),
      1e13),
      1e13) AS seconds,
    CASE
      WHEN toFloat64(positive) BETWEEN 4503599627370496 AND 9.224e18
        AND toFloat64(negative) BETWEEN 4503599627370496 AND 9.224e18
      THEN CASE
        WHEN positive - 4503599627370496 < 9218868437227405312
          AND negative - 4503599627370496 < 9218868437227405312
        THEN toFloat64(CAST(positive AS Nullable(Int64)) - CAST(negative AS Nullable(Int64)))
        ELSE toFloat64(positive) - toFloat64(negative) END
      ELSE CASE
        WHEN toFloat64(positive) BETWEEN 1e-100 AND 1e100 THEN toFloat64(positive) ELSE 0.0
      END
        - CASE
          WHEN toFloat64(negative) BETWEEN 1e-100 AND 1e100 THEN toFloat64(negative) ELSE 0.0
        END END AS net
  FROM comments) AS counts
WHERE up > 0 OR down > 0
ORDER BY ci_lower_bound DESC LIMIT 20 SETTINGS final = 1

-- query --key id --score bayes
SELECT id, a / (a
  + b * EXP(SQRT(v)
    * ((((((-0.0008027255 * u + 0.000808561055) * u + 0.0111651531) * v
      + (((0.00309864184 * u + 0.00824633857) * u + 0.00131630771) * u - 0.00017333513))
      * v
      + (((0.00603069155 * u + 0.0179624202) * u + 0.03116617037) * u + 0.18360732401))
      * v
      + (((((0.0023239552 * u + 0.0151202279) * u + 0.07031310322) * u + 0.2271979346) * u
        + 0.26842840551)
        * u
        - 0.08710738575))
      * v
      + (((((0.002336754 * u + 0.0130773069) * u + 0.08262664502) * u + 0.2941726798) * u
        + 0.49833867171)
        * u
        + 0.83181854036))
    / (((((((3.6905942e-05) * v + (0.00023397859 * u - 0.0008395032191)) * v
      + (-0.00430042493 * u + 0.01186670837))
      * v
      + (((-0.0012741193 * u + 0.0101854364) * u + 0.00160852068) * u - 0.01518699694))
      * v
      + ((((0.0010265868 * u - 0.00565661398) * u + 0.0205532955) * u - 0.08043225164) * u
        + 0.19908125594))
      * v
      + (((((-0.0004623219 * u + 0.00632658388) * u + 0.0016373289) * u + 0.06393346212) * u
        + 0.28803252424)
        * u
        - 0.16054508617))
      * v
      + (((((-0.0007189903 * u + 0.00976618961) * u - 0.0194043931) * u + 0.1922331406) * u
        + 0.08022200667)
        * u
        + 0.85983046892)))) AS ci_lower_bound
FROM (
  SELECT *, (1 / a - 1 / b) / SQRT(v) AS u
  FROM (
    SELECT *, 1 / a + 1 / b AS v
    FROM (
      SELECT *, up + 1.0 AS a, down + 1.0 AS b
      FROM (
        SELECT id,
          CASE WHEN toFloat64(positive) BETWEEN 1e-100 AND 1e100
            THEN toFloat64(positive) ELSE 0.0 END AS up,
          CASE WHEN toFloat64(negative) BETWEEN 1e-100 AND 1e100
            THEN toFloat64(negative) ELSE 0.0 END AS down
        FROM comments) AS counts
    ) AS step1
  ) AS step2
) AS step3
WHERE up > 0 OR down > 0
ORDER BY ci_lower_bound DESC LIMIT 20 SETTINGS final = 1

-- expr
arrayMap((up, down)
  -> CASE
    WHEN up > 0
      THEN (up + 1.9208 - 1.96 * SQRT(up / (up + down) * down + 0.9604)) / (up + down + 3.8416)
    ELSE 0.0
  END,
  [CASE WHEN toFloat64(positive) BETWEEN 1e-100 AND 1e100 THEN toFloat64(positive) ELSE 0.0 END],
  [CASE WHEN toFloat64(negative) BETWEEN 1e-100 AND 1e100 THEN toFloat64(negative) ELSE 0.0 END])[1]

-- expr --score mean
((CASE WHEN toFloat64(positive) BETWEEN 1e-100 AND 1e100 THEN toFloat64(positive) ELSE 0.0 END
  + 1.0)
  / (CASE WHEN toFloat64(positive) BETWEEN 1e-100 AND 1e100 THEN toFloat64(positive) ELSE 0.0 END
    + 1.0
    + CASE WHEN toFloat64(negative) BETWEEN 1e-100 AND 1e100 THEN toFloat64(negative) ELSE 0.0 END
    + 1.0))
