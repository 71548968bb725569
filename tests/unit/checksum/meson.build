test(
  'checksum',
  executable(
    'test_checksum',
    'test_checksum.c',
    '../../../tracer/record/checksum.c',
    include_directories: [project_root, public_headers],
    dependencies: criterion,
  ),
)
