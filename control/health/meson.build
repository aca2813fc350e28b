control_sources += files(
  'checks.c',
  'diagnosis.c',
  'exam.c',
  'finding.c',
  'survey.c',
  'verdict.c',
)
