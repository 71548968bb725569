tracer_sources += files(
  'channels.c',
  'children.c',
  'cpp_tests.c',
  'lifecycle.c',
  'module_list.c',
  'posix_sync.c',
  'sanitizers.c',
  'settings.c',
  'shell.c',
  'test_name.c',
  'threads.c',
  'untraceable.c',
)
# The command checks the program that it starts as the tracer checks the rest.
untraceable_source = files('untraceable.c')
