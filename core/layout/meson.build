# The tracer and the analyzer each compile these with their own flags. They need the solver.
layout_sources = files('index_set.c', 'order.c')
