dataplane_sources += files(
  'variants.c',
)
