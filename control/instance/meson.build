control_sources += files(
  'apart.c',
  'instance.c',
  'report.c',
  'snapshot.c',
)
