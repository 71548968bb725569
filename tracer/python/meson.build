tracer_sources += files(
  'api.c',
  'arrays.c',
  'bytecode.c',
  'callbacks.c',
  'code_facts.c',
  'frames.c',
  'instructions.c',
  'locks.c',
  'marks.c',
  'methods.c',
  'slots.c',
  'source.c',
  'stack.c',
)
subdir('holders')
