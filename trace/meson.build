# The reading side. The tracer uses only headers, and this.
command_source = files('command.c')
trace_sources = command_source + files(
  'archive.c',
  'deltas.c',
  'file.c',
  'id_table.c',
  'print.c',
  'reader.c',
  'records.c',
  'renumber.c',
)
