control_sources += files(
  'checks.c',
  'diagnosis.c',
  'finding.c',
  'lopsided.c',
  'probe_test.c',
  'survey.c',
  'verdict.c',
)
