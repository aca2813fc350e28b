control_sources += files(
  'bound.c',
  'colour.c',
  'job.c',
  'pairs.c',
  'pins.c',
  'plan.c',
  'repair.c',
  'splice.c',
  'traffic.c',
)
