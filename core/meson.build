public_headers = include_directories('include')
dl = dependency('dl')

subdir('solver')
subdir('layout')
subdir('support')
annotation_headers = files('include/stridescope/annotate.h', 'include/stridescope/eigen.h', 'include/stridescope/layout.h')
if for_wheel
  subdir_done()
endif
subdir('tensor')

core_dep = declare_dependency(link_with: core_lib.get_shared_lib(), include_directories: public_headers)
core_static_dep = declare_dependency(link_with: core_lib.get_static_lib(), include_directories: public_headers)
meson.override_dependency('stridescope', core_dep, static: false)
meson.override_dependency('stridescope', core_static_dep, static: true)

install_subdir('include/stridescope', install_dir: get_option('includedir'))
import('pkgconfig').generate(core_lib, description: 'Strided tensors over shared storage, and an exact overlap solver')

# The header for Eigen needs nothing else of the library.
eigen_flags = ['-include', 'stridescope/eigen.h']
meson.override_dependency(
  'stridescope-eigen',
  declare_dependency(compile_args: eigen_flags, include_directories: public_headers),
)
import('pkgconfig').generate(
  name: 'stridescope-eigen',
  description: 'Lets stridescope check programs that use Eigen',
  extra_cflags: eigen_flags,
)
cmake_dir = get_option('libdir') / 'cmake' / 'stridescope'
configure_file(
  input: 'stridescope-config.cmake.in',
  output: 'stridescope-config.cmake',
  configuration: {
    'INCLUDE_DIR': run_command(relative_path, prefix / cmake_dir, prefix / get_option('includedir'), check: true).stdout().strip(),
  },
  format: 'cmake@',
  install_dir: cmake_dir,
)
