control_sources += files(
  'bound.c',
  'colour.c',
  'job.c',
  'job_builder.c',
  'pairs.c',
  'pins.c',
  'plan.c',
  'repair.c',
  'report.c',
  'splice.c',
  'traffic.c',
)
