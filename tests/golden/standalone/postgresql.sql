-- query --key id
SELECT id, CASE WHEN up > 0
  THEN (up + 1.9208 - 1.96 * SQRT(up / (up + down) * down + 0.9604)) / (up + down + 3.8416)
  ELSE 0 END AS ci_lower_bound
FROM (
  SELECT id,
    CASE WHEN positive > 0 AND positive::float8 <= 1e100 THEN positive::float8 ELSE 0 END AS up,
    CASE WHEN negative > 0 AND negative::float8 <= 1e100 THEN negative::float8 ELSE 0 END AS down
  FROM comments OFFSET '0') AS counts
WHERE up > 0 OR down > 0
ORDER BY ci_lower_bound DESC LIMIT 20

-- query --key id --columns body,user --where 'post_id = 1'
SELECT id, body, "user", CASE WHEN up > 0
  THEN (up + 1.9208 - 1.96 * SQRT(up / (up + down) * down + 0.9604)) / (up + down + 3.8416)
  ELSE 0 END AS ci_lower_bound
FROM (
  SELECT id, body, "user",
    CASE WHEN positive > 0 AND positive::float8 <= 1e100 THEN positive::float8 ELSE 0 END AS up,
    CASE WHEN negative > 0 AND negative::float8 <= 1e100 THEN negative::float8 ELSE 0 END AS down
  FROM comments WHERE post_id = 1 OFFSET '0') AS counts
WHERE up > 0 OR down > 0
ORDER BY ci_lower_bound DESC LIMIT 20

-- query --where 'post_id = 1'
SELECT *, CASE WHEN positive::float8 BETWEEN 1e-100 AND 1e100
  THEN CASE WHEN negative::float8 BETWEEN 1e-100 AND 1e100
    THEN 1 / (1 + negative::float8 / positive::float8)
      / (1 + (1.9208 + 1.96 * SQRT(0.9604 + 1 / (1 / positive::float8 + 1 / negative::float8)))
        / positive::float8)
    ELSE 1 / (1 + 3.8416 / positive::float8) END
  ELSE 0 END AS ci_lower_bound
FROM comments WHERE post_id = 1
  AND (positive::float8 BETWEEN 1e-100 AND 1e100 OR negative::float8 BETWEEN 1e-100 AND 1e100)
ORDER BY ci_lower_bound DESC LIMIT 20

-- query --key id --total votes
SELECT id, CASE WHEN up > 0
  THEN (up + 1.9208 - 1.96 * SQRT(up / (up + down) * down + 0.9604)) / (up + down + 3.8416)
  ELSE 0 END AS ci_lower_bound
FROM (
  SELECT id,
    CASE WHEN positive > 0 AND positive::float8 <= 1e100 THEN positive::float8 ELSE 0 END AS up,
    GREATEST(CASE WHEN votes > 0 AND votes::float8 <= 1e100 THEN votes::float8 ELSE 0 END
      - CASE WHEN positive > 0 AND positive::float8 <= 1e100 THEN positive::float8 ELSE 0 END,
      0) AS down
  FROM comments OFFSET '0') AS counts
WHERE up > 0 OR down > 0
ORDER BY ci_lower_bound DESC LIMIT 20

-- query --key id --score mean
SELECT id, (up + 1) / (up + 1 + down + 1) AS ci_lower_bound
FROM (
  SELECT id,
    CASE WHEN positive::float8 BETWEEN 1e-100 AND 1e100 THEN positive::float8 ELSE 0 END AS up,
    CASE WHEN negative::float8 BETWEEN 1e-100 AND 1e100 THEN negative::float8 ELSE 0 END AS down
  FROM comments OFFSET '0') AS counts
WHERE up > 0 OR down > 0
ORDER BY ci_lower_bound DESC LIMIT 20

-- query --key id --score stars
SELECT id, ((n1 + (2 * n2) + (3 * n3) + (4 * n4) + (5 * n5) + 15)
  - 1.65 * SQRT(GREATEST((n1 + (4 * n2) + (9 * n3) + (16 * n4) + (25 * n5) + 55)
    * (n1 + n2 + n3 + n4 + n5 + 5)
    - POWER((n1 + (2 * n2) + (3 * n3) + (4 * n4) + (5 * n5) + 15), 2),
    0)
    / ((n1 + n2 + n3 + n4 + n5 + 5) + 1)))
  / (n1 + n2 + n3 + n4 + n5 + 5) AS ci_lower_bound
FROM (
  SELECT id,
    CASE WHEN n1::float8 BETWEEN 1e-100 AND 1e100 THEN n1::float8 ELSE 0 END AS n1,
    CASE WHEN n2::float8 BETWEEN 1e-100 AND 1e100 THEN n2::float8 ELSE 0 END AS n2,
    CASE WHEN n3::float8 BETWEEN 1e-100 AND 1e100 THEN n3::float8 ELSE 0 END AS n3,
    CASE WHEN n4::float8 BETWEEN 1e-100 AND 1e100 THEN n4::float8 ELSE 0 END AS n4,
    CASE WHEN n5::float8 BETWEEN 1e-100 AND 1e100 THEN n5::float8 ELSE 0 END AS n5
  FROM comments OFFSET '0') AS counts
WHERE n1 > 0 OR n2 > 0 OR n3 > 0 OR n4 > 0 OR n5 > 0
ORDER BY ci_lower_bound DESC LIMIT 20

-- query --key id --score hot
SELECT id,
  SIGN(net) * LN(GREATEST(ABS(net), 1)) / LN(10) + (seconds - 1134028003) / 45000 AS ci_lower_bound
FROM (
  SELECT id,
    CASE WHEN positive::float8 BETWEEN 1e-100 AND 1e100 THEN positive::float8 ELSE 0 END AS up,
    CASE WHEN negative::float8 BETWEEN 1e-100 AND 1e100 THEN negative::float8 ELSE 0 END AS down,
    LEAST(GREATEST(COALESCE(DATE_PART('epoch', created_at), -1e13), -1e13), 1e13) AS seconds,
    CASE
      WHEN (positive BETWEEN 1 AND 9223372036854775807)
        AND (negative BETWEEN 1 AND 9223372036854775807)
      THEN (positive + 0 - negative)::float8
      ELSE CASE WHEN positive::float8 BETWEEN 1e-100 AND 1e100 THEN positive::float8 ELSE 0 END
        - CASE
          WHEN negative::float8 BETWEEN 1e-100 AND 1e100 THEN negative::float8 ELSE 0
        END END AS net
  FROM comments OFFSET '0') AS counts
WHERE up > 0 OR down > 0
ORDER BY ci_lower_bound DESC LIMIT 20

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
      SELECT *, up + 1 AS a, down + 1 AS b
      FROM (
        SELECT id,
          CASE WHEN positive::float8 BETWEEN 1e-100 AND 1e100
            THEN positive::float8 ELSE 0 END AS up,
          CASE WHEN negative::float8 BETWEEN 1e-100 AND 1e100
            THEN negative::float8 ELSE 0 END AS down
        FROM comments OFFSET '0') AS counts
      OFFSET '0') AS step1
    OFFSET '0') AS step2
  OFFSET '0') AS step3
WHERE up > 0 OR down > 0
ORDER BY ci_lower_bound DESC LIMIT 20

-- expr
CASE WHEN positive::float8 BETWEEN 1e-100 AND 1e100
  THEN CASE WHEN negative::float8 BETWEEN 1e-100 AND 1e100
    THEN 1 / (1 + negative::float8 / positive::float8)
      / (1 + (1.9208 + 1.96 * SQRT(0.9604 + 1 / (1 / positive::float8 + 1 / negative::float8)))
        / positive::float8)
    ELSE 1 / (1 + 3.8416 / positive::float8) END
  ELSE 0 END

-- expr --score mean
((CASE WHEN positive::float8 BETWEEN 1e-100 AND 1e100 THEN positive::float8 ELSE 0 END + 1)
  / (CASE WHEN positive::float8 BETWEEN 1e-100 AND 1e100 THEN positive::float8 ELSE 0 END + 1
    + CASE WHEN negative::float8 BETWEEN 1e-100 AND 1e100 THEN negative::float8 ELSE 0 END + 1))
