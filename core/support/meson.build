# The tracer and the analyzer each compile these with their own flags.
support_sources = files('address_map.c')
