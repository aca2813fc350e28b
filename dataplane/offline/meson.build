dataplane_sources += files(
  'census.c',
  'craft.c',
  'feed.c',
  'hosts.c',
  'icrc.c',
  'job.c',
  'replay_fabric.c',
  'replay_node.c',
  'roster.c',
  'trace.c',
)
