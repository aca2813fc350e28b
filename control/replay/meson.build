control_sources += files(
  'replay.c',
  'report.c',
  'staging.c',
  'trace.c',
)
