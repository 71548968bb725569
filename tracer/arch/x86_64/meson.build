tracer_sources += files(
  'stubs.S',
)
