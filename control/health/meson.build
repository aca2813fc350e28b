control_sources += files(
  'diagnosis.c',
  'exam.c',
  'survey.c',
)
