control_sources += files(
  'adaptive.c',
  'scenario.c',
  'schedule.c',
)
