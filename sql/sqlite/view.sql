{# SQLite keeps a statement's text, so a comment inside it holds the stamp. #}
CREATE VIEW {{ layout.view }} AS
/* {{ stamp }} */
{{ layout.query() }}
/* drizzle-kit stops at a view unless its last line has the words AS SELECT. */;
