control_sources += files(
  'client.c',
  'compress.c',
  'endpoints.c',
  'exchange.c',
  'kv.c',
  'lease.c',
  'messages.c',
  'outcome.c',
  'watch.c',
)
