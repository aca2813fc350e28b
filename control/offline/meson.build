control_sources += files('runner.c')
