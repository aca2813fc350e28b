control_sources += files(
  'capture.c',
  'stream.c',
)
