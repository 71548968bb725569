tracer_sources += files(
  'intercept.c',
  'loading.c',
  'module_list.c',
  'modules.c',
  'patch.c',
)
