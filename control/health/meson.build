control_sources += files(
  'checks.c',
  'collect.c',
  'diagnosis.c',
  'doctor.c',
  'drift.c',
  'finding.c',
  'imbalance.c',
  'localize.c',
  'ping.c',
  'probe_test.c',
  'report.c',
  'running_fabric.c',
)
