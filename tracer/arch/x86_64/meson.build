tracer_sources += files(
  'intercept_stubs.S',
)
