tracer_from_command = run_command(relative_path, prefix / command_dir, prefix / tracer_dir, check: true).stdout().strip()

gate_sources = files('gate/gate.c', 'gate/output.c', 'gate/progress.c', 'gate/report_files.c', 'gate/settings.c')

stridescope = executable(
  'stridescope',
  'session/attribution.c',
  'session/child.c',
  'doctor.c',
  'dump.c',
  'session/halt.c',
  'session/handover.c',
  'main.c',
  'session/orphans.c',
  'overlap.c',
  'preload.c',
  'report.c',
  'run.c',
  'session/runners.c',
  'session/session.c',
  'session/tracer_path.c',
  'session/witness.c',
  gate_sources,
  untraceable_source,
  c_args: [tracer_name_arg, '-DTRACER_FROM_INSTALLED_COMMAND="@0@"'.format(tracer_from_command)],
  dependencies: reports_dep,
  install: true,
  install_dir: command_dir,
)
meson.override_find_program('stridescope', stridescope)

install_data('stridescope.1', install_dir: manual_dir / 'man1')
install_data('completion.bash', rename: 'stridescope', install_dir: data_dir / 'bash-completion/completions')
install_data('completion.zsh', rename: '_stridescope', install_dir: data_dir / 'zsh/site-functions')
