control_sources += files(
  'agent.c',
  'canary.c',
  'client.c',
  'desired.c',
  'last_good.c',
  'query.c',
  'rebalance.c',
  'responder.c',
  'rollout.c',
  'status.c',
  'surveys.c',
)
