tracer_sources += files('allocator.c', 'frames.c', 'loans.c')
