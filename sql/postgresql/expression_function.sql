{# A function of the library that is one expression. Its body is bound when it is made, so no
   caller's search path can change its meaning, and the planner inlines it. #}
CREATE OR REPLACE FUNCTION wilsonsql.{{ name }}({{ arguments | commas }})
RETURNS {{ returns }} LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN {{ result }};
