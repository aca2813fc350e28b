control_sources += files(
  'check.c',
  'decode.c',
  'paths.c',
)
