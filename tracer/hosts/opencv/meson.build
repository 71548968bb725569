tracer_sources += files('calls.c', 'functions.c', 'host.c', 'mats.c', 'replay.c')
