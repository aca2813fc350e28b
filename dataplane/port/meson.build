dataplane_sources += files(
  'capture_in.c',
  'capture_out.c',
  'device.c',
  'ethdev.c',
  'guard.c',
  'interface.c',
  'kernel_frame.c',
  'link_layer.c',
  'packet_socket.c',
  'pool.c',
  'stream.c',
  'tap.c',
)
