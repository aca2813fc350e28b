control_sources = []
foreach folder : [
  'balance', 'config', 'daemon', 'etcd', 'export', 'fabric', 'fleet', 'health', 'instance', 'lab',
  'metrics', 'plan', 'sim', 'table',
]
  subdir(folder)
endforeach

cli_sources = files(
  'cli/apply.c', 'cli/apply_fleet.c', 'cli/bench.c', 'cli/bench_cases.c', 'cli/capture.c', 'cli/check.c',
  'cli/config.c', 'cli/decode.c', 'cli/doctor.c', 'cli/drain.c', 'cli/fleet.c', 'cli/launch.c',
  'cli/job_options.c', 'cli/lab.c', 'cli/lab_faults.c', 'cli/main.c', 'cli/offline.c',
  'cli/operands.c', 'cli/paths.c', 'cli/ping.c', 'cli/plan.c', 'cli/print.c', 'cli/rebalance.c', 'cli/replay.c', 'cli/replay_report.c',
  'cli/run.c', 'cli/show.c', 'cli/show_nodes.c', 'cli/sim.c', 'cli/sim_page.c', 'cli/sim_report.c',
  'cli/spawn.c', 'cli/staging.c', 'cli/topics_counters.c', 'cli/topics_placer.c', 'cli/trace.c',
)
option_sources = files('cli/etcd_options.c', 'cli/verb.c')

control_needs = [lib, curl, yaml, math, mnl, microhttpd, nettle, threads]
control = declare_dependency(
  link_with: static_library('control', control_sources, dependencies: control_needs),
  dependencies: control_needs)
