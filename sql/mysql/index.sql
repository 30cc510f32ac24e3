{{ name }} (
  {{ keys | commas }}
){{ " COMMENT\n'" ~ stamp ~ "'" if stamp }}
