dataplane_sources += files(
  'pfc.c',
  'shaper.c',
  'signals.c',
)
