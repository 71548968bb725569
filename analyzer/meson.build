analyzer_sources = files(
  'catalog.c',
)
analyzer_dependencies = [glib, jansson]

analyzer_dep = declare_dependency(
  link_with: static_library(
    'analyzer',
    analyzer_sources,
    include_directories: project_root,
    dependencies: analyzer_dependencies,
  ),
  include_directories: project_root,
  dependencies: analyzer_dependencies,
)
