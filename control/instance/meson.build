control_sources += files(
  'isolated_thread.c',
  'capture_stream.c',
  'instance.c',
  'liveness.c',
  'policies.c',
  'report.c',
  'snapshot.c',
  'state_dir.c',
)
