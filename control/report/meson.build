control_sources += files(
  'print.c',
  'report.c',
)
