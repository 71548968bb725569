public_headers = include_directories('include')

subdir('solver')
subdir('tensor')
