# One libFuzzer program for each parser. `./dev fuzz` configures a build for them and runs them.
fuzz_support = static_library('fuzz_support', 'support.c', gate_sources, dependencies: reports_dep)

fuzzers = []
foreach name : ['events', 'query', 'result', 'settings', 'stream', 'suppressions']
  fuzzers += executable(
    'fuzz_' + name,
    name + '.c',
    link_with: fuzz_support,
    link_args: '-fsanitize=fuzzer',
    dependencies: reports_dep,
  )
endforeach
alias_target('fuzzers', fuzzers)
