# The programs are compiled by hand, so that their flags do not follow the build type or the sanitizers.
gcc = find_program('gcc')
clang = find_program('clang')
objcopy = find_program('objcopy')

symbols_probe = custom_target(
  input: 'programs/probe.c',
  output: 'libprobe.so',
  command: [gcc, '-D_GNU_SOURCE', '-O2', '-s', '-shared', '-fPIC', '-Wl,-soname,libprobe.so', '@INPUT@', '-o', '@OUTPUT@'],
)

symbols_programs = []
foreach name, compiler : {
  'gcc-O0': [gcc, '-g', '-O0'],
  'gcc-O2': [gcc, '-g', '-O2'],
  'gcc-dwarf4': [gcc, '-gdwarf-4', '-O2', '-no-pie'],
  'gcc-split': [gcc, '-g', '-gsplit-dwarf', '-O2'],
  'gcc-lto': [gcc, '-g', '-O2', '-flto'],
  'gcc-no-id': [gcc, '-g', '-gz', '-O2', '-Wl,--build-id=none'],
  'clang-O0': [clang, '-g', '-O0'],
  'clang-O2': [clang, '-gdwarf-5', '-O2'],
  'clang-dwarf4': [clang, '-gdwarf-4', '-O2'],
  'no-debug': [gcc, '-O2'],
  'stripped': [gcc, '-O2', '-s', '-rdynamic'],
}
  program = custom_target(
    input: ['programs/scenes.c', 'programs/other_unit.c', 'programs/names.cpp', symbols_probe],
    output: name,
    depend_files: ['programs/inlined.h', 'programs/probe.h'],
    command: [compiler, '-fno-exceptions', '-Wl,-rpath,$ORIGIN', '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
  symbols_programs += program
  if name in ['gcc-O2', 'gcc-no-id']
    debug_file = custom_target(
      input: program,
      output: name + '.debug',
      command: [objcopy, '--only-keep-debug', '@INPUT@', '@OUTPUT@'],
    )
    symbols_programs += custom_target(
      input: [program, debug_file],
      output: name + '-linked',
      command: [objcopy, '--strip-all', '--add-gnu-debuglink', '@INPUT1@', '@INPUT0@', '@OUTPUT@'],
      build_by_default: true,
    )
  endif
endforeach

test(
  'symbols',
  executable(
    'test_symbols',
    'test_symbols.c',
    c_args: [
      '-DPROGRAMS="@0@"'.format(meson.current_build_dir()),
      '-DSOURCES="@0@"'.format(meson.current_source_dir() / 'programs'),
    ],
    dependencies: [analyzer_dep, criterion],
  ),
  depends: symbols_programs,
  timeout: 120,
)
