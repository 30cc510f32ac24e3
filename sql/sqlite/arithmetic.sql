-- The generated columns that stand for a math function. Each line is one, over the earlier ones and
-- the argument, {of}. PRINTF gives a number's power of ten, and CAST makes one.

-- name: sqrt
-- A guess that is within a factor of 3.4, then two of Newton's steps on each line.
guess = CAST('3e' || (CAST(SUBSTR(PRINTF('%.0e', {of}), 3) AS INTEGER) >> 1) AS REAL)
near = ({guess} + {of} / {guess}) / 4 + {of} / ({guess} + {of} / {guess})
nearer = ({near} + {of} / {near}) / 4 + {of} / ({near} + {of} / {near})
sqrt = CASE WHEN {of} > 0 THEN ({nearer} + {of} / {nearer}) / 4 + {of} / ({nearer} + {of} / {nearer}) ELSE 0 END;

-- name: ln
-- Tens and twos are taken out, which leaves (1 + t) / (1 - t) near 1. Its logarithm is 2 atanh t.
tens = CAST(SUBSTR(PRINTF('%.0e', {of}), 3) AS INTEGER)
rest = {of} / CAST('1e' || {tens} AS REAL)
twos = ({rest} > 1.4) + ({rest} > 2.8) + ({rest} > 5.6)
t = ({rest} - (1 << {twos})) / ({rest} + (1 << {twos}))
tt = {t} * {t}
ln = {tens} * 2.302585092994046 + {twos} * 0.6931471805599453 + 2 * {t} / (1 - {tt} / (3 - 4 * {tt} / (5 - 9 * {tt} / (7 - 16 * {tt} / (9 - 25 * {tt} / (11 - 36 * {tt} / (13 - 49 * {tt} / 15)))))));

-- name: exp
-- Tens are taken out, and a continued fraction gives the rest.
tens = CAST(ROUND({of} / 2.302585092994046) AS INTEGER)
r = {of} - {tens} * 2.302585092994046
rr = {r} * {r}
exp = CAST('1e' || {tens} AS REAL) * (1 + 2 * {r} / (2 - {r} + {rr} / (6 + {rr} / (10 + {rr} / (14 + {rr} / (18 + {rr} / (22 + {rr} / (26 + {rr} / 30))))))));
