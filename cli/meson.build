gate_sources = files('gate.c', 'output.c', 'progress.c', 'report.c', 'settings.c')
