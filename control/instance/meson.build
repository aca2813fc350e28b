control_sources += files(
  'apart.c',
  'instance.c',
  'policies.c',
  'report.c',
  'snapshot.c',
)
