control_sources += files(
  'isolated_thread.c',
  'capture_stream.c',
  'instance.c',
  'liveness.c',
  'policies.c',
  'record.c',
  'report.c',
  'snapshot.c',
  'state_dir.c',
  'stored.c',
)
