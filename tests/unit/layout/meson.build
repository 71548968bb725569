test(
  'layout',
  executable(
    'test_layout',
    'test_layout.c',
    layout_sources,
    include_directories: project_root,
    dependencies: [solver_dep, glib, criterion],
  ),
)
