control_sources += files(
  'even.c',
  'plan.c',
  'rebalance.c',
)
