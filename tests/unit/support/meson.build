test(
  'support',
  executable(
    'test_support',
    'test_word_map.c',
    support_sources,
    include_directories: project_root,
    dependencies: criterion,
  ),
)
