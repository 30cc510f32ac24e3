{# No query can read a view's comment, so a script knows our view by its columns. #}
SELECT score, tiebreak FROM {{ quoted(view) }} LIMIT 0;
