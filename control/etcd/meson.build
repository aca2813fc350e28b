control_sources += files(
  'client.c',
  'encoding.c',
  'endpoints.c',
  'keys.c',
  'outcome.c',
  'watch.c',
)
