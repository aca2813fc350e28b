control_sources += files(
  'changes.c',
  'client.c',
  'deployment.c',
  'guards.c',
  'launch.c',
  'request.c',
  'targets.c',
)
