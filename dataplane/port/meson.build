dataplane_sources += files(
  'capture_in.c',
  'capture_out.c',
  'device.c',
  'ethdev.c',
  'interface.c',
  'kernel_frame.c',
  'link_layer.c',
  'packet_socket.c',
  'pool.c',
  'segv_trap.c',
  'stream.c',
  'tap.c',
)
