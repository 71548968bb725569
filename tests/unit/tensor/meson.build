test(
  'tensor',
  executable(
    'test_tensor',
    'support.c',
    'test_elementwise.c',
    'test_errors.c',
    'test_moves.c',
    'test_numbers.c',
    'test_operations.c',
    'test_storage.c',
    'test_views.c',
    dependencies: [core_dep, glib, criterion, cc.find_library('m')],
  ),
  timeout: 120,
)

test(
  'tensor-annotations',
  executable(
    'test_tensor_annotations',
    'test_annotations.c',
    dependencies: [core_dep, glib, criterion],
    export_dynamic: true,
  ),
)

test(
  'tensor-no-memory',
  executable(
    'test_tensor_no_memory',
    'test_no_memory.c',
    dependencies: [core_static_dep, glib, criterion],
    link_args: '-Wl,--wrap=malloc',
  ),
)

add_languages('cpp', native: false)
test(
  'tensor-cpp',
  executable(
    'use_from_cpp',
    'use_from_cpp.cpp',
    dependencies: core_static_dep,
    override_options: ['cpp_std=c++11', 'warning_level=3'],
  ),
)

# Each public header compiles alone, in both languages.
header_compiler = find_program('gcc')
include = meson.project_source_root() / 'core/include'
foreach header : [
  'aliasing', 'annotate', 'compare', 'core', 'dlpack', 'dtype', 'error', 'layout', 'operations', 'overlap', 'print',
  'storage', 'tensor', 'unary', 'views',
]
  foreach language, standard : {'c': 'c11', 'c++': 'c++11'}
    test(
      'header-@0@-@1@'.format(header, language),
      header_compiler,
      args: [
        ['-x', language, '-std=' + standard, '-pedantic-errors', '-Wall', '-Wextra', '-Werror', '-fsyntax-only'],
        ['-I', include, '-include', include / 'stridescope' / header + '.h', '/dev/null'],
      ],
      suite: 'headers',
    )
  endforeach
endforeach
