control_sources += files(
  'etcd_options.c',
  'verb.c',
)
