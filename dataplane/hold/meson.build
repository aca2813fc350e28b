dataplane_sources += files(
  'fair_queue.c',
  'pfc.c',
  'shaper.c',
  'signals.c',
)
