subdir('analyzer')
subdir('symbols')
subdir('solver')
subdir('tensor')
