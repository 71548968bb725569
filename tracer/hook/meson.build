tracer_sources += files(
  'elf.c',
  'imports.c',
  'intercept.c',
  'modules.c',
  'patch.c',
  'program_symbols.c',
)
