# The command finds the tracer relative to itself, so that an installation can be moved.
tracer_from_command = run_command(
  'realpath',
  '--canonicalize-missing',
  '--no-symlinks',
  '--relative-to=' + get_option('prefix') / get_option('bindir'),
  get_option('prefix') / tracer_dir,
  check: true,
).stdout().strip()

stridescope = executable(
  'stridescope',
  'blame.c',
  'child.c',
  'doctor.c',
  'executable.c',
  'gate.c',
  'halt.c',
  'main.c',
  'output.c',
  'overlap.c',
  'preload.c',
  'progress.c',
  'report.c',
  'run.c',
  'runners.c',
  'settings.c',
  'tracer_path.c',
  c_args: [tracer_name_arg, '-DTRACER_FROM_INSTALLED_COMMAND="@0@"'.format(tracer_from_command)],
  dependencies: reports_dep,
  install: true,
)
