solver_lib = static_library(
  'stridescope-solver',
  'equation.c',
  'lattice.c',
  'overlap.c',
  'query.c',
  'reduce.c',
  'search.c',
  include_directories: [public_headers, project_root],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
solver_dep = declare_dependency(link_with: solver_lib, include_directories: public_headers)
