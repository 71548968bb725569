tracer_sources += files(
  'forward.c',
  'stubs.S',
)
