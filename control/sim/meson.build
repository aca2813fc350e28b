control_sources += files(
  'adaptive.c',
  'experiment.c',
  'page.c',
  'report.c',
  'scenario.c',
  'schedule.c',
)
