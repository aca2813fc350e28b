control_sources += files('spawn.c')
