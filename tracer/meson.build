if host_machine.system() != 'linux' or host_machine.cpu_family() != 'x86_64'
  error('The tracer needs Linux on x86-64.')
endif

tracer_name = 'stridescope-tracer'
tracer_name_arg = '-DTRACER_FILE_NAME="lib@0@.so"'.format(tracer_name)

tracer_sources = support_sources + command_source + layout_sources + solver_sources
subdir('arch/x86_64')
subdir('borrow')
subdir('hook')
subdir('process')
subdir('python')
subdir('record')
subdir('stack')
subdir('hosts/annotations')
subdir('hosts/blas')
subdir('hosts/compiled')
subdir('hosts/cuda')
subdir('hosts/eigen')
subdir('hosts/ggml')
subdir('hosts/numpy')
subdir('hosts/opencv')
subdir('hosts/pytorch')
subdir('hosts/triton')
subdir('hosts/untraced')

# It needs nothing but libc, and carries a private copy of the unwinder, so that no library of the program's can clash.
# A sanitizer's runtime would have to be loaded before the program's libc, so sanitized builds leave the tracer plain.
# Calls go through the PLT: with -fno-plt they can reach a stub in the program, and through it our own hook again.
tracer = shared_library(
  tracer_name,
  tracer_sources,
  include_directories: [project_root, public_headers],
  implicit_include_directories: false, # our threads.h would hide C11's
  c_args: [tracer_name_arg, '-ftls-model=initial-exec', '-fno-strict-aliasing', '-mprfchw', '-flto', '-fdata-sections', event_flags],
  link_args: [
    '-flto=auto',
    '-fdata-sections',
    '-Wl,--sort-section=alignment', # so the flags that each event tests lie together, and not between large tables
    '-static-libgcc',
    '-Wl,-z,now',
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  ],
  link_depends: 'exports.map',
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'optimization=2'],
  install: true,
  install_dir: tracer_dir,
)
