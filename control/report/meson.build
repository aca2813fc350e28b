control_sources += files(
  'print.c',
)
