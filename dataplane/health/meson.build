dataplane_sources += files(
  'judge.c',
  'prober.c',
  'report.c',
)
