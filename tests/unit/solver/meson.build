test(
  'solver',
  executable(
    'test_solver',
    'oracle.c',
    'test_examples.c',
    'test_lattice.c',
    'test_properties.c',
    include_directories: project_root,
    dependencies: [solver_dep, glib, criterion],
  ),
  timeout: 120,
)
