{# The view that the application reads. It shows a role nothing that its tables do not. #}
CREATE OR REPLACE VIEW {{ relation(view) }} WITH (security_invoker) AS
{{ select }};
