tracer_sources += files(
  'annotations.c',
)
