dataplane_sources += files(
  'fabric.c',
  'feed.c',
  'flow_stats.c',
  'node.c',
  'trace.c',
)
