public_headers = include_directories('include')
dl = dependency('dl')

subdir('solver')
subdir('layout')
subdir('support')
annotation_headers = files('include/stridescope/annotate.h', 'include/stridescope/layout.h')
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
