executable('bench_solver', 'solver.c', include_directories: project_root, dependencies: [solver_dep, glib])
shared_module('bench_core', 'core.c', dependencies: core_dep)
executable('bench_events', 'events.c', dependencies: core_dep)
