control_sources += files(
  'assign.c',
  'cables.c',
  'clos.c',
  'describe.c',
  'drain_set.c',
  'drains.c',
  'fabric.c',
  'link_set.c',
  'numbering.c',
  'patterns.c',
  'reach.c',
  'wiring.c',
)
