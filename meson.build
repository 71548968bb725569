project(
  'stridescope',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized', 'pkgconfig.relocatable=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DSTRIDESCOPE_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow',
  '-Wmissing-prototypes',
  '-Wstrict-prototypes',
  '-Wno-missing-field-initializers',
  language: 'c',
)

# Private headers are included by their path from here: "analyzer/model.h".
project_root = include_directories('.')

glib = dependency('glib-2.0', version: '>=2.72', include_type: 'system')
jansson = dependency('jansson')

subdir('core')
subdir('tracer')
subdir('analyzer')
subdir('reports')
subdir('cli')
if get_option('development')
  subdir('examples')
  subdir('bench')
  subdir('tests')
endif
