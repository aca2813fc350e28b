control_sources += files(
  'hosts.c',
  'netlink.c',
)
