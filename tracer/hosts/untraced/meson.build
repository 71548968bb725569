tracer_sources += files('libraries.c')
