test(
  'tracer',
  executable(
    'test_tracer',
    'test_address_map.c',
    address_map_source,
    include_directories: [project_root, public_headers],
    dependencies: criterion,
  ),
)
