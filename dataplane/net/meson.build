dataplane_sources += files(
  'craft.c',
  'headers.c',
  'icrc.c',
)
