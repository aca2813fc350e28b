dataplane_sources += files(
  'classify.c',
  'mtu.c',
  'prober.c',
  'round.c',
  'sessions.c',
  'status.c',
)
