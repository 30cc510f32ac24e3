CREATE OR REPLACE MACRO wilsonsql.{{ name }}({{ parameters }}) AS
  {{ body }};

COMMENT ON MACRO wilsonsql.{{ name }} IS '{{ stamp }}';
