solver_sources = files(
  'axes.c',
  'box.c',
  'enumerate.c',
  'equation.c',
  'lattice.c',
  'pair.c',
  'reduce.c',
  'search.c',
  'self.c',
)
solver_lib = static_library(
  'stridescope-solver',
  solver_sources,
  'query.c',
  include_directories: [public_headers, project_root],
  gnu_symbol_visibility: 'hidden',
  pic: true,
  # GCC vectorises the lattice's loops only at level 3.
  override_options: get_option('optimization') == '2' ? ['optimization=3'] : [],
)
solver_dep = declare_dependency(link_with: solver_lib, include_directories: public_headers)
