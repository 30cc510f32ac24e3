-- The longer queries of `rank`, `fit` and `compare`, for DuckDB. Python fills each {gap}.

-- name: count_marks
-- How many of a column's distinct cells can be read in each way, as in `MarkCounts`.
SELECT count(*) FILTER (point AND NOT comma),
       count(*) FILTER (comma AND NOT point),
       count(*) FILTER (point AND comma AND contains(x, ',')),
       count(*) FILTER (point AND comma AND contains(x, '.')),
       count(*) FILTER (point AND NOT contains(x, ',') AND NOT contains(x, '.'))
FROM (SELECT x, cell_fits(x, '.') AS point, cell_fits(x, ',') AS comma
      FROM (SELECT DISTINCT {text} AS x FROM {file}));

-- name: date_order
-- The order that most of a column's dates need, among those that can be read in only one.
SELECT mode(CASE WHEN dmy THEN 'dmy' ELSE 'mdy' END ORDER BY x)
FROM (SELECT x, cell_ordered(x, 'dmy') IS NOT NULL AS dmy, cell_ordered(x, 'mdy') IS NOT NULL AS mdy
      FROM (SELECT DISTINCT {text} AS x FROM {file}))
WHERE dmy <> mdy;

-- name: unread_patterns
-- The commonest patterns among the cells that cannot be read, for which `unread` is infinite.
SELECT cell_pattern(x) AS pattern FROM (SELECT {text} AS x FROM {file})
WHERE isinf({unread}) GROUP BY pattern ORDER BY count(*) DESC, pattern LIMIT 20;

-- fit. `histogram` has a row for each group and set of counts, and `items` says how many have them.

-- name: margin
-- The positive values that a count takes, and how many items have each. Six digits of a fractional
-- count keep the number of distinct values bounded.
SELECT CASE WHEN n = floor(n) THEN n ELSE CAST(printf('%.5e', n) AS DOUBLE) END AS value,
       CAST(sum(items) AS DOUBLE) AS items
FROM (SELECT {count} AS n, items FROM {histogram})
WHERE n > 0 GROUP BY 1 ORDER BY 1;

-- name: means_by_voters
-- For each number of voters: the items, and the sums of their means and of those squared.
SELECT CAST(printf('%.3e', n) AS DOUBLE), CAST(sum(items) AS DOUBLE),
       sum(items * up / n), sum(items * pow(up / n, 2))
FROM (SELECT *, up + down AS n FROM histogram)
WHERE n > 0 GROUP BY 1 ORDER BY 1;

-- name: spread_of_stars
-- The mean rating, the mean of its square, and the variance of the ratings of one item.
SELECT weighted_avg(m1, items), weighted_avg(m2, items),
       weighted_avg((m2 - m1 * m1) * n / (n - 1), items)
FROM (SELECT items, {total} AS n, ({sum}) / n AS m1, ({squares}) / n AS m2 FROM histogram)
WHERE n > 1;

-- name: top_with_prior
-- `scored` has the scores `before` and `after`. Items with the same counts share a row.
SELECT sum(items) OVER (ORDER BY after DESC, {tiebreak}, {counts}) - items + 1 AS rank,
       sum(items) OVER (ORDER BY before DESC, {tiebreak}, {counts}) - items + 1 AS was,
       item, {counts}, after AS score, items
FROM ({scored})
QUALIFY least(rank, was) <= {limit}
ORDER BY rank;

-- name: gaps
-- How far each item is from the overall mean, and the variance that chance alone gives that.
CREATE VIEW gaps AS
SELECT {keys}, items, up + down AS n,
       CASE WHEN n > 0 THEN up / n - {mean} ELSE 0 END AS gap,
       CASE WHEN n > 0 THEN {noise}::DOUBLE / n END AS noise
FROM (SELECT {keys}, items, {sides} FROM histogram)
WHERE COLUMNS('^g\d+$') IS NOT NULL;

-- name: likeness
-- Over pairs of different items of one group, the product of the gaps estimates the variance.
SELECT count(*), sum(products), sum(2 * pairs / weight), sum(pairs)
FROM (
  SELECT sum(items * w) AS weight,
         (pow(sum(items * w * gap), 2) - sum(items * pow(w * gap, 2))) / weight AS products,
         (pow(weight, 2) - sum(items * w * w)) / weight AS pairs
  FROM (SELECT *, 1 / ({quality} + noise) AS w FROM gaps WHERE n > 0)
  GROUP BY {keys} HAVING sum(items) > 1);

-- name: priors
-- `between` and `within` are the parts of the variance of quality; `one_vote` is a single vote's.
CREATE TABLE priors AS
SELECT {keys}, items, votes, level * strength AS prior_up, (1 - level) * strength AS prior_down
FROM (
  SELECT *, {between}::DOUBLE / (1 + {between} * precision) AS doubt,
         {mean} + doubt * pull AS level,
         {one_vote}::DOUBLE / ({within} + doubt) - 1 AS strength
  FROM (
    SELECT {keys}, CAST(sum(items) AS BIGINT) AS items, sum(items * n) AS votes,
           coalesce(sum(items / ({within} + noise)), 0) AS precision,
           coalesce(sum(items * gap / ({within} + noise)), 0) AS pull
    FROM gaps GROUP BY {keys}))
ORDER BY prior_up / (prior_up + prior_down) DESC, {keys};

-- compare

-- name: cutoff
-- The time before which a share of the votes were cast, from one in every `step` of them.
SELECT quantile_disc(t, {share}) FROM votes
WHERE t BETWEEN -6e10 AND 2e11 AND hash({keys}, t) % {step} = 0;

-- name: sample_of_totals
-- The copy's number tells apart rows that are the same in every way, for a fair sample of them.
SELECT {counts}
FROM (SELECT *, row_number() OVER (PARTITION BY item, {counts}) AS copy FROM totals)
ORDER BY hash(concat_ws(' ', {seed}, item, copy, {counts})), {counts}
LIMIT {limit};

-- name: listed
-- The items that have earlier votes, in a seeded random order, which breaks ties. `approval` is NaN
-- for one that has no later votes. Items of one `kind` have about as many earlier votes, within a
-- doubling and up to 64, and about the same share of up votes, within a tenth.
CREATE TABLE listed AS
SELECT {keys}, coalesce(approval, 'NaN') AS approval, coalesce(votes, 0) AS votes, kind
FROM (
  SELECT {keys}, CAST(
    11 * least(ceil(log2(greatest(round(up + down, 6), 1))), 6)
    + round(round(10 * up / (up + down), 6)) AS INTEGER) AS kind
  FROM (SELECT {keys}, {sides} FROM (SELECT {keys}, {sums} FROM earlier GROUP BY ALL))
  WHERE up + down > 0)
LEFT JOIN (
  SELECT {keys}, round(up / (up + down), 12) AS approval, up + down AS votes
  FROM (SELECT {keys}, {sides} FROM (SELECT {keys}, {sums} FROM later GROUP BY ALL))
  WHERE up + down > 0) USING ({keys})
ORDER BY hash(concat_ws(' ', {seed}, {keys})), {keys}
LIMIT {limit};

-- name: rank_changes
-- Rows that the ranking cannot tell apart keep their order, so that no move is by chance.
SELECT row_number() OVER (ORDER BY score DESC, {tiebreak}, was) AS rank, was, item, {counts}, score
FROM ({scored})
QUALIFY least(rank, was) <= {limit}
ORDER BY rank;
