common_sources = files(
  'address.c', 'channel.c', 'clock.c', 'counters.c', 'drops.c', 'error.c', 'file.c', 'image.c',
  'intern.c', 'memory.c', 'netns.c', 'probes.c', 'requests.c', 'run_dir.c', 'schema.c', 'size.c', 'state.c', 'undo.c', 'user_file.c',
  'job.c', 'replay.c', 'sim.c', 'totals.c', 'trace.c',
)

common = declare_dependency(
  link_with: static_library('common', common_sources,
    include_directories: includes, dependencies: [jansson, zlib]),
  include_directories: includes,
  dependencies: [jansson, zlib])
