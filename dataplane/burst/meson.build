dataplane_sources += files(
  'burst.c',
  'vlan.c',
)
