tracer_sources += files(
  'native_stack.c',
)
