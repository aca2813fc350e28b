dataplane_sources += files(
  'fabric.c',
  'feed.c',
  'flow_stats.c',
  'label.c',
  'node.c',
  'trace.c',
)
