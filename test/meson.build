# Debian's doctest describes itself only to CMake, which need not be there. Its header is enough.
doctest_dep = dependency(
  'doctest',
  required: not cpp.has_header('doctest/doctest.h'),
  include_type: 'system',
)

# Each of these is one test to Meson, in the suite that its folder names.
test_files = [
  'agent/background_test.cpp',
  'agent/boot_files_test.cpp',
  'agent/bulk_test.cpp',
  'agent/exec_test.cpp',
  'agent/exhaustion_test.cpp',
  'agent/forward_test.cpp',
  'agent/fs_batches_test.cpp',
  'agent/fs_copy_test.cpp',
  'agent/fs_home_test.cpp',
  'agent/fs_links_test.cpp',
  'agent/fs_move_test.cpp',
  'agent/fs_names_test.cpp',
  'agent/fs_overwrite_test.cpp',
  'agent/fs_rights_test.cpp',
  'agent/fs_streams_test.cpp',
  'agent/fs_test.cpp',
  'agent/fs_trees_test.cpp',
  'agent/fs_versions_test.cpp',
  'agent/fs_watch_test.cpp',
  'agent/job_limits_test.cpp',
  'agent/jobs_test.cpp',
  'agent/life_test.cpp',
  'agent/limits_test.cpp',
  'agent/network_config_test.cpp',
  'agent/op_envelope_test.cpp',
  'agent/options_test.cpp',
  'agent/own_methods_test.cpp',
  'agent/restart_test.cpp',
  'agent/running_time_test.cpp',
  'agent/scan_accounts_test.cpp',
  'agent/scan_files_test.cpp',
  'agent/scan_secrets_test.cpp',
  'agent/scan_ssh_test.cpp',
  'agent/scan_sudoers_test.cpp',
  'agent/scan_test.cpp',
  'agent/scan_walk_test.cpp',
  'agent/start_test.cpp',
  'agent/status_test.cpp',
  'agent/systemd_test.cpp',
  'agent/t_envelope_test.cpp',
  'agent/terminal_test.cpp',
  'agent/update_jobs_test.cpp',
  'agent/update_refusal_test.cpp',
  'agent/update_test.cpp',
  'auth/authorized_keys_test.cpp',
  'auth/challenge_test.cpp',
  'auth/client_keys_test.cpp',
  'auth/keys_test.cpp',
  'client/batches_test.cpp',
  'client/command_test.cpp',
  'client/distrust_test.cpp',
  'client/env_file_test.cpp',
  'client/exec_command_test.cpp',
  'client/faithful_copy_test.cpp',
  'client/file_commands_test.cpp',
  'client/gitignore_test.cpp',
  'client/hostile_pull_test.cpp',
  'client/job_commands_test.cpp',
  'client/job_test.cpp',
  'client/lying_agent_test.cpp',
  'client/machine_test.cpp',
  'client/random_trees_test.cpp',
  'client/read_line_test.cpp',
  'client/reconnect_policy_test.cpp',
  'client/resume_test.cpp',
  'client/scan_test.cpp',
  'client/shell_session_test.cpp',
  'client/stats_test.cpp',
  'client/streams_test.cpp',
  'client/task_pool_test.cpp',
  'client/terminal_command_test.cpp',
  'client/tokens_test.cpp',
  'client/trace_test.cpp',
  'client/transfer_test.cpp',
  'client/tunnel_commands_test.cpp',
  'client/update_copy_test.cpp',
  'client/usability_test.cpp',
  'docs/samples_test.cpp',
  'handlers/local_agent_test.cpp',
  'release/stored_test.cpp',
  'rpc/bare_stream_test.cpp',
  'rpc/bulk_link_test.cpp',
  'rpc/client_session_test.cpp',
  'rpc/client_test.cpp',
  'rpc/connect_test.cpp',
  'rpc/custom_protocol_test.cpp',
  'rpc/descriptor_test.cpp',
  'rpc/every_byte_test.cpp',
  'rpc/interceptor_test.cpp',
  'rpc/local_client_test.cpp',
  'rpc/own_transport_test.cpp',
  'rpc/retry_test.cpp',
  'rpc/scarcity_test.cpp',
  'rpc/server_call_test.cpp',
  'rpc/server_limits_test.cpp',
  'rpc/server_stream_test.cpp',
  'rpc/server_test.cpp',
  'rpc/slow_link_test.cpp',
  'rpc/strand_test.cpp',
  'rpc/threads_test.cpp',
  'rpc/unauthenticated_test.cpp',
  'sandbox/firecracker_api_test.cpp',
  'sandbox/home_test.cpp',
  'sandbox/image_test.cpp',
  'sandbox/monitor_test.cpp',
  'simulation/simulation_test.cpp',
  'soak/soak_test.cpp',
  'support/containers_test.cpp',
  'support/encoding_test.cpp',
  'transport/address_test.cpp',
  'transport/firecracker_test.cpp',
  'transport/listener_test.cpp',
  'transport/no_memory_test.cpp',
  'transport/peer_check_test.cpp',
]

# Optimizing the tests, or building them one by one, would take far longer than it saves.
quick_to_build = ['optimization=0', 'unity=on']

doctest_main = static_library(
  'doctest-main',
  'harness/main.cpp',
  dependencies: doctest_dep,
  override_options: quick_to_build,
)

subdir('wire')

custom_agent_exe = executable(
  'custom-agent',
  'agent/custom_agent.cpp',
  dependencies: agent_dep,
  override_options: quick_to_build,
)

test_dep = declare_dependency(
  compile_args: [
    '-DBELLHOP_AGENT="@0@"'.format(agent_exe.full_path()),
    '-DBELLHOP_BUILD="@0@"'.format(meson.project_build_root()),
    '-DBELLHOP_COMMAND="@0@"'.format(bellhop_exe.full_path()),
    '-DBELLHOP_COMPILER="@0@"'.format(' '.join(cpp.cmd_array())),
    '-DBELLHOP_CUSTOM_AGENT="@0@"'.format(custom_agent_exe.full_path()),
    '-DBELLHOP_EXAMPLES="@0@"'.format(meson.project_build_root() / 'docs'),
    '-DBELLHOP_INSTALLED_AGENT="@0@/bellhop-agent"'.format(bindir),
    '-DBELLHOP_PREFIX="@0@"'.format(get_option('prefix')),
    '-DBELLHOP_LIBDIR="@0@"'.format(get_option('libdir')),
    '-DBELLHOP_SERVICE_UNIT="@0@/agent/bellhop-agent.service"'.format(meson.project_build_root()),
    '-DBELLHOP_SOURCE="@0@"'.format(meson.project_source_root()),
    '-DBELLHOP_TSAN=@0@'.format(get_option('b_sanitize').contains('thread').to_int()),
    '-DBELLHOP_VSOCK=@0@'.format(get_option('vsock').to_int()),
    '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
  ],
  include_directories: ['.', '../agent', '../client'],
  link_with: doctest_main,
  dependencies: [bellhop_dep, private_dep, doctest_dep],
)

harness_lib = static_library(
  'harness',
  'harness/binaries.cpp',
  'harness/flaky_proxy.cpp',
  'harness/churn.cpp',
  'harness/commands.cpp',
  'harness/console.cpp',
  'harness/descriptors.cpp',
  'harness/fake_link.cpp',
  'harness/files.cpp',
  'harness/folder.cpp',
  'harness/compat_host.cpp',
  'harness/frames.cpp',
  'harness/help.cpp',
  'harness/installation.cpp',
  'harness/lies.cpp',
  'harness/manual.cpp',
  'harness/loop.cpp',
  'harness/program.cpp',
  'harness/random_tree.cpp',
  'harness/sample_methods.cpp',
  'harness/sandboxes.cpp',
  'harness/scans.cpp',
  'harness/scripted.cpp',
  'rpc/simulated.cpp',
  'simulation/caller.cpp',
  'simulation/connection.cpp',
  'simulation/protocol_checker.cpp',
  'soak/workloads.cpp',
  dependencies: test_dep,
  override_options: quick_to_build,
)

tests_exe = executable(
  'bellhop-tests',
  test_files,
  link_args: '-Wl,--wrap=sendmsg',  # For transport/no_memory_test.cpp.
  link_with: [harness_lib, agent_lib],
  dependencies: test_dep,
  override_options: quick_to_build,
)

foreach file : test_files
  suite = file.split('/')[0]
  test(
    file.replace('_test.cpp', ''),
    tests_exe,
    args: '--source-file=*/' + file,
    suite: suite,
    depends: [
      agent_manifest,
      bellhop_exe,
      custom_agent_exe,
      launcher_programs,
      suite == 'docs' ? example_exes : [],
    ],
    timeout: 180,
  )
endforeach

subdir('fuzz')
# What a sanitizer has built does not link with a user's plain program.
if not is_sanitized
  subdir('install')
  subdir('python')
endif
if get_option('vm_tests')
  subdir('vm')
  if get_option('vsock')
    subdir('vmm')
  endif
endif
