control_sources += files(
  'answers.c',
  'canary.c',
  'last_good.c',
  'member.c',
  'operator.c',
  'orders.c',
  'roll.c',
  'rollout.c',
  'surveys.c',
)
