{# MySQL cannot replace a trigger. #}
LOCK TABLES {{ quoted(trigger.table) }} WRITE;

-- This makes nothing. It stops an account that may drop triggers but may not create them.
CREATE TRIGGER IF NOT EXISTS {{ quoted(trigger.name) }}
AFTER {{ event }} ON {{ quoted(trigger.table) }} FOR EACH ROW DO 0;

DROP TRIGGER {{ quoted(trigger.name) }};

{{ sql }};

UNLOCK TABLES;
