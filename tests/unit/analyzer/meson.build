analyzer_tests = files(
  'rules/test_fanout.c',
  'rules/test_lostwrite.c',
  'rules/test_outgrow.c',
  'rules/test_overlap.c',
  'rules/test_pinned.c',
  'rules/test_race.c',
  'rules/test_readonly.c',
  'rules/test_saved.c',
  'rules/test_selfoverlap.c',
  'rules/test_snapshot.c',
  'rules/test_stale.c',
  'rules/test_streamrace.c',
  'rules/test_swap.c',
  'story.c',
  'test_footprint_index.c',
  'test_parking.c',
  'test_recordings.c',
  'test_table.c',
)
# The recordings pass through the tracer's own account of CUDA's calls.
analyzer_tests += files('../../../tracer/hosts/cuda/calls.c', '../../../tracer/hosts/cuda/functions.c')
test(
  'analyzer',
  executable(
    'test_analyzer',
    analyzer_tests,
    c_args: [
      '-DRESULT_SCHEMA_PATH="@0@"'.format(meson.project_source_root() / 'docs' / 'result.schema.json'),
      '-DRECORDINGS_PATH="@0@"'.format(meson.current_source_dir() / 'recordings'),
    ],
    dependencies: [analyzer_dep, criterion],
  ),
  timeout: 120,
)
