# The reading side. The tracer uses only format.h.
trace_sources = files(
  'archive.c',
  'deltas.c',
  'file.c',
  'id_table.c',
  'reader.c',
  'records.c',
  'renumber.c',
)
