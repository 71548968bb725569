tracer_sources += files(
  'forward.c',
  'pytorch_direct.S',
  'stubs.S',
)
