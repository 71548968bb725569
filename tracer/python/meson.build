tracer_sources += files(
  'api.c',
  'arrays.c',
  'callbacks.c',
  'frames.c',
  'instructions.c',
  'locks.c',
  'marks.c',
  'methods.c',
  'slots.c',
  'source.c',
  'stack.c',
)
