{# SQLite keeps a statement's text, so a comment inside it holds the stamp. #}
CREATE VIEW {{ layout.view }} AS
/* {{ stamp }} */
{{ layout.query() }};
