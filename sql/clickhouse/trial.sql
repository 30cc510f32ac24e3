DESCRIBE (
  {{ query | indent }}
);
