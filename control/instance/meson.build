control_sources += files(
  'apart.c',
  'capture_stream.c',
  'instance.c',
  'liveness.c',
  'policies.c',
  'report.c',
  'snapshot.c',
  'state_dir.c',
)
