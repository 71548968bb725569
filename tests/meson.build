criterion = dependency('criterion', include_type: 'system')

subdir('unit')
