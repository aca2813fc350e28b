control_sources += files(
  'isolated_thread.c',
  'instance.c',
  'liveness.c',
  'policies.c',
  'record.c',
  'rpc.c',
  'snapshot.c',
  'state_dir.c',
  'status.c',
  'stored.c',
)
