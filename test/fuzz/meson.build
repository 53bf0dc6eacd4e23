fuzz_sources = files(
  'client.cpp',
  'entry.cpp',
  'parsers.cpp',
  'scan.cpp',
  'script.cpp',
  'server.cpp',
)
agent_internals = include_directories('../../agent')

if get_option('fuzzers')
  executable(
    'bellhop-fuzz',
    fuzz_sources,
    '../harness/fake_link.cpp',
    '../harness/folder.cpp',
    '../harness/frames.cpp',
    '../harness/loop.cpp',
    '../harness/sample_methods.cpp',
    cpp_args: '-DDOCTEST_CONFIG_DISABLE',
    link_args: '-fsanitize=fuzzer',
    include_directories: ['..', agent_internals],
    dependencies: [agent_dep, private_dep, doctest_dep],
  )
endif

# Any compiler can replay the corpus.
test(
  'fuzz/corpus',
  executable(
    'bellhop-corpus-test',
    fuzz_sources,
    'corpus_test.cpp',
    link_with: [harness_lib, agent_lib],
    include_directories: agent_internals,
    dependencies: test_dep,
    override_options: quick_to_build,
  ),
  suite: 'fuzz',
  timeout: 180,
)
