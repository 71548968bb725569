subdir('html')

result_schema = meson.project_source_root() / 'docs' / 'result.schema.json'
install_data(result_schema, install_dir: data_dir / 'stridescope')

reports_sources = files(
  'formats/explain.c',
  'formats/junit.c',
  'formats/sarif.c',
  'formats/terminal.c',
  'formats/text.c',
  'gate/baseline.c',
  'gate/fingerprint.c',
  'gate/ignores.c',
  'gate/suppressions.c',
  'gate/verdict.c',
  'result/fields.c',
  'result/json.c',
  'result/merge.c',
  'result/outline.c',
  'result/schema.c',
  'result/sources.c',
  'textfile.c',
)

result_schema_header = custom_target(
  input: result_schema,
  output: 'result_schema.h',
  command: [find_program('sed'), '-f', files('result/c_string.sed'), '@INPUT@'],
  capture: true,
)

reports_dep = declare_dependency(
  link_with: static_library(
    'reports',
    reports_sources,
    html_sources,
    result_schema_header,
    dependencies: analyzer_dep,
  ),
  dependencies: analyzer_dep,
)
