control_sources += files(
  'cases.c',
)
