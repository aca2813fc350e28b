dataplane_sources += files(
  'lanes.c',
  'lookup.c',
  'lpm.c',
  'table.c',
)
