dataplane_sources += files(
  'eal.c',
  'handoff.c',
  'loss.c',
  'node.c',
  'owners.c',
  'pipeline.c',
  'stages.c',
  'worker.c',
)
