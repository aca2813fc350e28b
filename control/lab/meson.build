control_sources += files(
  'faults.c',
  'hosts.c',
  'lab.c',
  'netlink.c',
)
