tracer_sources += files('attach.c', 'calls.c', 'functions.c')
