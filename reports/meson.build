subdir('html')

result_schema = meson.project_source_root() / 'docs' / 'result.schema.json'
install_data(result_schema, install_dir: data_dir / 'stridescope')

reports_sources = files(
  'baseline.c',
  'explain.c',
  'fingerprint.c',
  'ignores.c',
  'json.c',
  'junit.c',
  'merge.c',
  'merge_graph.c',
  'outline.c',
  'result.c',
  'sarif.c',
  'schema.c',
  'sources.c',
  'summary.c',
  'suppressions.c',
  'terminal.c',
  'text.c',
  'textfile.c',
  'verdict.c',
)

result_schema_header = custom_target(
  input: result_schema,
  output: 'result_schema.h',
  command: [find_program('sed'), '-f', files('c_string.sed'), '@INPUT@'],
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
