-- Net votes over a power of the age in hours, plus two. A row with no time scores 0.
CASE
  WHEN seconds > -1e13 THEN net / POWER(GREATEST(now - seconds, 0) / 3600 + 2, gravity)
  ELSE 0
END
