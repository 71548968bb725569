tracer_sources += files(
  'address_table.c',
  'checksum.c',
  'definitions.c',
  'frozen.c',
  'operation.c',
  'refcounts.c',
  'selection_writer.c',
  'trace.c',
  'trace_file.c',
)
