subdir('symbols')
subdir('solver')
subdir('tensor')
