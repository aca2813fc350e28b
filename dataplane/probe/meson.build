dataplane_sources += files(
  'judge.c',
  'mtu.c',
  'prober.c',
  'status.c',
  'round.c',
  'sessions.c',
)
