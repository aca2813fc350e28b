control_sources += files(
  'compile.c',
  'description.c',
  'roce_mtu.c',
)
