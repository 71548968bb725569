install_data('pytest_stridescope.py', install_dir: python_dir)
install_data(
  'stridescope/__init__.py',
  'stridescope/__main__.py',
  'stridescope/_annotations.py',
  'stridescope/_layouts.py',
  'stridescope/_native.py',
  'stridescope/_pytest_gate.py',
  'stridescope/_pytest_launch.py',
  'stridescope/_solver.py',
  'stridescope/py.typed',
  install_dir: python_dir / 'stridescope',
)
install_data(annotation_headers, install_dir: python_native_dir / 'include' / 'stridescope')
install_subdir('../core/include/stridescope/eigen', install_dir: python_native_dir / 'include' / 'stridescope')

# Loaded with ctypes, so one build serves every Python. It leaves out the tensor library, and so OpenBLAS.
shared_library('solver', link_whole: solver_lib, install: true, install_dir: python_native_dir)

if not for_wheel
  to_command = run_command(relative_path, prefix / python_native_dir, prefix / command_dir, check: true).stdout().strip()
  install_symlink('stridescope', pointing_to: to_command / 'stridescope', install_dir: python_native_dir)
  # With these, pytest finds the plug-in wherever the package is on the path.
  metadata_dir = python_dir / 'stridescope-@0@.dist-info'.format(meson.project_version())
  install_data('entry_points.txt', install_dir: metadata_dir)
  configure_file(
    input: 'METADATA.in',
    output: 'METADATA',
    configuration: {'version': meson.project_version()},
    install_dir: metadata_dir,
  )
endif
