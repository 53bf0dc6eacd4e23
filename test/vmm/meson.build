vmm_files = ['machine_test.cpp', 'snapshot_test.cpp']

vmm_tests_exe = executable(
  'bellhop-vmm-tests',
  vmm_files,
  'sandbox_test.cpp',
  link_with: [guest_lib, harness_lib],
  dependencies: test_dep,
  override_options: quick_to_build,
)

foreach file : vmm_files
  test(
    'vmm/' + file.replace('_test.cpp', ''),
    vmm_tests_exe,
    args: '--source-file=*/' + file,
    suite: 'vmm',
    depends: [agent_manifest, bellhop_exe],
    timeout: 420,
  )
endforeach

test(
  'vmm/sandbox',
  vmm_tests_exe,
  args: '--source-file=*/sandbox_test.cpp',
  suite: ['vmm', 'firecracker'],
  depends: [agent_manifest, bellhop_exe, launcher_programs, example_exes],
  timeout: 1800,
  priority: 1,
)

# These open /dev/kvm, so they run only when they are asked for, as by `tools/test vmm`.
add_test_setup('default', exclude_suites: 'vmm', is_default: true)
