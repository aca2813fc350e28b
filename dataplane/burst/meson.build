dataplane_sources += files(
  'burst.c',
  'mbuf_fields.c',
  'timer.c',
  'vlan.c',
)
