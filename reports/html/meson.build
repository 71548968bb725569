html_styles = ['theme.css', 'page.css', 'findings.css', 'lanes.css', 'picture.css', 'storage.css']
html_scripts = [
  'bytes.js',
  'dom.js',
  'finding.js',
  'findings.js',
  'format.js',
  'graph.js',
  'grid.js',
  'lanes.js',
  'layout.js',
  'main.js',
  'picture.js',
  'result.js',
  'run.js',
  'scene.js',
  'search.js',
  'selection.js',
  'source.js',
  'stack.js',
  'storage.js',
  'storages.js',
  'strip.js',
  'timeline.js',
  'verdict.js',
  'widgets.js',
]

html_embedded = files('page.html')
foreach name : html_styles
  html_embedded += files('styles' / name)
endforeach
foreach name : html_scripts
  html_embedded += files('scripts' / name)
endforeach

# The compiler's dependency files know nothing of .incbin, so this is a target of its own that names what it embeds.
html_assets = custom_target(
  input: 'assets.S',
  output: 'assets.o',
  depend_files: html_embedded,
  command: [
    cc.cmd_array(),
    '-DSTYLES=' + ','.join(html_styles),
    '-DSCRIPTS=' + ','.join(html_scripts),
    '-Wa,-I' + meson.current_source_dir(),
    ['-c', '@INPUT@', '-o', '@OUTPUT@'],
  ],
)

html_sources = [files('html.c', 'pack.c', 'pool.c'), html_assets]
