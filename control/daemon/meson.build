control_sources += files(
  'commit.c',
  'controller.c',
  'daemon.c',
  'guards.c',
  'publish.c',
  'record.c',
  'watched.c',
  'writers.c',
)
