control_sources += files(
  'client.c',
  'encoding.c',
  'keys.c',
  'watch.c',
)
