examples = {}
foreach name : [
  'annotated_matrix',
  'annotated_queue',
  'as_strided',
  'attention',
  'minmax_outputs',
  'new_storage',
  'shared_slice',
  'shift_history',
  'taper_frames',
  'write_through_view',
]
  examples += {name: executable(name, name + '.c', dependencies: core_dep)}
endforeach
