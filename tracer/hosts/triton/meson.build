tracer_sources += files(
  'attach.c',
  'evaluator.c',
  'interpreter.c',
  'launches.c',
  'parser.c',
  'sampling.c',
  'trails.c',
)
