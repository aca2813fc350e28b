control_sources += files(
  'compile.c',
  'description.c',
)
