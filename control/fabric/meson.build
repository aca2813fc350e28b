control_sources += files(
  'assign.c',
  'clos.c',
  'describe.c',
  'drain_set.c',
  'drains.c',
  'fabric.c',
  'numbering.c',
  'wiring.c',
)
