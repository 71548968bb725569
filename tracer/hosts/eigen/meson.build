tracer_sources += files('dangling.c', 'host.c', 'overlaps.c')
