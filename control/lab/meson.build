control_sources += files(
  'hosts.c',
  'lab.c',
  'netlink.c',
)
