subdir('symbols')
