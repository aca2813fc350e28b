control_sources += files(
  'changes.c',
  'deployment.c',
  'guards.c',
)
