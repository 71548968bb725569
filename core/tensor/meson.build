core_args = [
  '-DSS_BUILDING_LIBRARY',
  '-fno-optimize-sibling-calls', # findings point at the caller of the public function, so it must stay on the stack
  '-fno-semantic-interposition',
  '-fwrapv',
  '-fno-strict-aliasing', # views of several dtypes share bytes
  '-fno-plt',
]

kernel_options = get_option('optimization') == '2' ? ['optimization=3'] : []
# Optimizing thousands of instrumented loops takes minutes.
if get_option('b_sanitize') != 'none'
  kernel_options = ['optimization=0']
endif

# The flags that suit loops over elements would slow down the short loops over dimensions.
kernels_lib = static_library(
  'kernels',
  'arithmetic.c',
  'convert.c',
  'copy.c',
  'create.c',
  'fold.c',
  'unary.c',
  c_args: [
    core_args,
    '-fno-math-errno', # or square roots are not vectorized
    '-fno-trapping-math', # or comparisons of floats are not vectorized
    '-g1', # the places of variables in thousands of loops take longer to compile than the loops
    '-falign-loops=64', # short kernels run at half speed across a cache line
  ],
  include_directories: [public_headers, project_root],
  gnu_symbol_visibility: 'hidden',
  override_options: kernel_options,
  pic: true,
)

core_lib = both_libraries(
  'stridescope',
  'aliasing.c',
  'checks.c',
  'compare.c',
  'concat.c',
  'dlpack.c',
  'dtype.c',
  'element.c',
  'elementwise.c',
  'error.c',
  'heap.c',
  'loop.c',
  'matmul.c',
  'overlapping.c',
  'print.c',
  'reduce.c',
  'reshape.c',
  'storage.c',
  'tensor.c',
  'trace.c',
  'views.c',
  c_args: core_args,
  include_directories: [public_headers, project_root],
  dependencies: [dependency('openblas', include_type: 'system'), dl, cc.find_library('m')],
  link_whole: [kernels_lib, solver_lib],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)
