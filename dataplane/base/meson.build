dataplane_sources += files(
  'pages.c',
)
