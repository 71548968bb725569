html_sources = files('html.c')
