control_sources += files(
  'even.c',
  'rebalance.c',
  'survey.c',
)
