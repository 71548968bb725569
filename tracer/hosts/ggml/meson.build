tracer_sources += files(
  'graphs.c',
  'hooks.c',
  'library.c',
  'lifetimes.c',
  'nodes.c',
  'operators.c',
  'tensors.c',
)
