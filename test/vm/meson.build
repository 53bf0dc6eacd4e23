assert(static_agent, 'The vm suite boots a bare image, and so needs the static agent.')

vm_files = [
  'access_test.cpp',
  'boot_test.cpp',
  'command_limits_test.cpp',
  'commands_test.cpp',
  'debian_test.cpp',
  'disk_test.cpp',
  'files_test.cpp',
  'freeze_test.cpp',
  'init_test.cpp',
  'initramfs_test.cpp',
  'limits_test.cpp',
  'manual_test.cpp',
  'network_test.cpp',
  'pressure_test.cpp',
  'reset_test.cpp',
  'restore_test.cpp',
  'root_test.cpp',
  'sandbox_image_test.cpp',
  'sandbox_test.cpp',
  'scan_accounts_test.cpp',
  'scan_sshd_test.cpp',
  'scan_test.cpp',
  'shutdown_test.cpp',
  'ssh_test.cpp',
  'stats_test.cpp',
  'tree_test.cpp',
  'update_test.cpp',
  'vsock_test.cpp',
]
vm_depends = [example_exes, launcher_programs, man_pages]

if not get_option('vsock')
  vm_files = []
  vm_depends = []
endif

bridge_exe = executable(
  'vsock-bridge',
  'vsock_bridge.cpp',
  dependencies: [rpc_dep, private_dep],
  override_options: quick_to_build,
)

splice_copy_exe = executable('splice-copy', 'splice_copy.cpp', link_args: '-static')

guest_lib = static_library(
  'guest',
  'guest.cpp',
  'launcher.cpp',
  'scenarios.cpp',
  dependencies: test_dep,
  override_options: quick_to_build,
)

vm_tests_exe = executable(
  'bellhop-vm-tests',
  vm_files,
  'no_vsock_test.cpp',
  cpp_args: [
    '-DBELLHOP_SPLICE_COPY="@0@"'.format(splice_copy_exe.full_path()),
    '-DBELLHOP_VSOCK_BRIDGE="@0@"'.format(bridge_exe.full_path()),
  ],
  link_with: [guest_lib, harness_lib],
  dependencies: test_dep,
  override_options: quick_to_build,
)

foreach file : get_option('vsock') ? vm_files : ['no_vsock_test.cpp']
  test(
    'vm/' + file.replace('_test.cpp', ''),
    vm_tests_exe,
    args: '--source-file=*/' + file,
    suite: 'vm',
    depends: [agent_manifest, bellhop_exe, bridge_exe, splice_copy_exe, vm_depends],
    timeout: 600,
    # They are the longest, and one that began last would leave the other cores idle.
    priority: file in ['debian_test.cpp', 'sandbox_test.cpp'] ? 2 : 1,
  )
endforeach
