project(
  'stridescope',
  'c',
  version: '0.2.0',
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

# For the code that runs on every event. Tuned for no processor, GCC clears a struct of 100 bytes with `rep stos`, which
# takes longer to start than the stores would take. This changes no instruction set.
event_flags = cc.get_supported_arguments('-mtune=skylake')

# Private headers are included by their path from here: "analyzer/model/model.h".
project_root = include_directories('.')

for_wheel = get_option('wheel')
prefix = get_option('prefix')
if for_wheel
  python_dir = import('python').find_installation(pure: false).get_install_dir()
  python_native_dir = python_dir / 'stridescope' / 'native'
  command_dir = python_native_dir
  tracer_dir = python_native_dir
  # pip takes a wheel's data folder for the prefix.
  data_dir = get_option('datadir') / 'share'
  manual_dir = data_dir / 'man'
else
  command_dir = get_option('bindir')
  tracer_dir = get_option('libdir') / 'stridescope'
  python_dir = tracer_dir / 'python'
  python_native_dir = python_dir / 'stridescope' / 'native'
  data_dir = get_option('datadir')
  manual_dir = get_option('mandir')
endif
# Installed parts find each other by relative paths, so that an installation can be moved. Append FROM and TO.
relative_path = ['realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to']

subdir('core')
if not get_option('command')
  subdir_done()
endif

# auditwheel leaves GLib to the system, but small containers have none.
glib = dependency('glib-2.0', version: '>=2.72', include_type: 'system', static: for_wheel)
jansson = dependency('jansson')

subdir('trace')
subdir('tracer')
subdir('analyzer')
subdir('reports')
subdir('cli')
subdir('python')
if get_option('development')
  subdir('examples')
  subdir('bench')
  subdir('tests')
endif
if get_option('fuzzers')
  subdir('tests/fuzz')
endif
