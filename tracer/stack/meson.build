tracer_sources += files(
  'recursion.c', 'stack.c',
)
