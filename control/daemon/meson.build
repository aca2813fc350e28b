control_sources += files(
  'changes.c',
  'controller.c',
  'daemon.c',
  'deployment.c',
  'watched.c',
)
