subdir('symbols')
subdir('solver')
