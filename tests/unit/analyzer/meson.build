test(
  'analyzer',
  executable('test_analyzer', 'test_footprint_index.c', dependencies: [analyzer_dep, criterion]),
  timeout: 120,
)
