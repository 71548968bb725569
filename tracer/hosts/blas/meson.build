tracer_sources += files(
  'blas_routines.c',
  'calls.c',
  'lapack_routines.c',
  'libraries.c',
  'names.c',
  'operands.c',
  'parser.c',
)
