control_sources += files(
  'changes.c',
  'commit.c',
  'controller.c',
  'daemon.c',
  'deployment.c',
  'guards.c',
  'publish.c',
  'record.c',
  'watched.c',
  'writers.c',
)
