dataplane_sources += files(
  'dcqcn.c',
  'receiver.c',
  'sender.c',
  'transport.c',
)
