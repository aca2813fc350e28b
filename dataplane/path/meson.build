dataplane_sources += files(
  'choice.c',
  'flows.c',
  'health.c',
  'spread.c',
)
