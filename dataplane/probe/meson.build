dataplane_sources += files(
  'judge.c',
  'mtu.c',
  'prober.c',
  'report.c',
  'round.c',
)
