control_sources += files(
  'answers.c',
  'canary.c',
  'inquiry.c',
  'last_good.c',
  'member.c',
  'operator.c',
  'orders.c',
  'rebalance.c',
  'roll.c',
  'rollout.c',
  'surveys.c',
)
