dataplane_sources += files(
  'hosts.c',
  'job.c',
  'topology.c',
)
