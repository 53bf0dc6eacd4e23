# These need neither the agent nor the command, so `meson test --suite wire` builds little.
wire_files = [
  'codec_test.cpp',
  'credit_test.cpp',
  'error_test.cpp',
  'fast_envelope_test.cpp',
  'flat_json_test.cpp',
  'frame_test.cpp',
  'message_test.cpp',
  'send_queue_test.cpp',
]

wire_tests_exe = executable(
  'bellhop-wire-tests',
  wire_files,
  '../harness/frames.cpp',
  cpp_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
  include_directories: '..',
  link_with: doctest_main,
  dependencies: [rpc_dep, private_dep, doctest_dep],
  override_options: quick_to_build,
)

foreach file : wire_files
  test(
    'wire/' + file.replace('_test.cpp', ''),
    wire_tests_exe,
    args: '--source-file=*/' + file,
    suite: 'wire',
  )
endforeach
