control_sources += files(
  'responder.c',
  'canary.c',
  'query.c',
  'last_good.c',
  'agent.c',
  'client.c',
  'desired.c',
  'rebalance.c',
  'status.c',
  'rollout.c',
  'surveys.c',
)
