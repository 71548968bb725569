tracer_sources += files(
  'stack.c',
)
