dataplane_sources += files(
  'dcqcn.c',
  'events.c',
  'network.c',
  'receiver.c',
  'sender.c',
  'sim.c',
  'transport.c',
)
