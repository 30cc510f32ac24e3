{% import "postgresql/locks.sql" as locks %}
{# Statements that need a lock which others may hold, and are quick once they have it. #}
DO $do$
DECLARE
  {{ locks.settings() }}
BEGIN
  {{ locks.retrying(statements | join(";\n")) }}
END $do$;
