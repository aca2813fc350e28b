control_sources += files(
  'checks.c',
  'diagnosis.c',
  'exam.c',
  'finding.c',
  'lopsided.c',
  'survey.c',
  'verdict.c',
)
