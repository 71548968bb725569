analyzer_sources = files(
  'catalog.c',
)
analyzer_dependencies = [glib, jansson]

analyzer_sources += files(
  'symbols.c',
  'symbols_elf.c',
  'symbols_module.c',
  'symbols_ranges.c',
  'symbols_tail_calls.c',
)
analyzer_dependencies += [dependency('libdw'), dependency('libelf'), dependency('zlib'), cc.find_library('stdc++')]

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
