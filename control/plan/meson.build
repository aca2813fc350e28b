control_sources += files(
  'bound.c',
  'colour.c',
  'job.c',
  'pairs.c',
  'pins.c',
  'plan.c',
  'repair.c',
  'traffic.c',
)
