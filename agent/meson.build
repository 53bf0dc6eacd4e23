agent_exe = executable(
  'bellhop-agent',
  files(
    'exec/cgroup.cpp',
    'exec/cgroup_home.cpp',
    'exec/execution.cpp',
    'exec/input_pipe.cpp',
    'exec/job.cpp',
    'exec/job_memory.cpp',
    'exec/job_methods.cpp',
    'exec/jobs.cpp',
    'exec/launcher.cpp',
    'exec/main_job.cpp',
    'exec/methods.cpp',
    'exec/output_pipe.cpp',
    'exec/plan.cpp',
    'exec/recording.cpp',
    'exec/signals.cpp',
    'exec/spawn.cpp',
    'exec/terminal.cpp',
    'exec/tree.cpp',
    'exec/tree_killer.cpp',
    'exec/wiring.cpp',
    'exec/writers.cpp',
    'forward/dial.cpp',
    'forward/methods.cpp',
    'fs/acl.cpp',
    'fs/destination.cpp',
    'fs/inspect.cpp',
    'fs/methods.cpp',
    'fs/read.cpp',
    'fs/root.cpp',
    'fs/turn.cpp',
    'fs/write.cpp',
    'machine/boot.cpp',
    'machine/identity.cpp',
    'machine/methods.cpp',
    'machine/power.cpp',
    'machine/restore.cpp',
    'main.cpp',
    'runtime/account.cpp',
    'runtime/lifecycle.cpp',
    'runtime/log.cpp',
    'runtime/params.cpp',
    'runtime/proc.cpp',
    'runtime/process.cpp',
    'runtime/reaper.cpp',
    'runtime/systemd.cpp',
    'runtime/workers.cpp',
    'service.cpp',
    'startup/config_file.cpp',
    'startup/flags.cpp',
    'startup/listeners.cpp',
    'startup/options.cpp',
    'startup/shell_words.cpp',
    'status/build_identity.cpp',
    'status/disk_survey.cpp',
    'status/methods.cpp',
  ),
  link_args: static_agent ? ['-static'] : [],
  dependencies: [methods_dep, private_dep, program_options_dep, sodium_dep],
  install: true,
)

# What `build_identity_status` checks the binary against.
agent_manifest = custom_target(
  input: agent_exe,
  output: 'bellhop-agent.sha256',
  command: ['sh', '-c', 'cd "$1" && sha256sum bellhop-agent', 'sh', '@OUTDIR@'],
  capture: true,
  install: true,
  install_dir: get_option('datadir') / 'bellhop',
)

bindir = get_option('prefix') / get_option('bindir')
# Not libdir, which on Debian names the architecture.
unit_dir = 'lib/systemd/system'
configure_file(
  input: 'systemd/bellhop-agent.service.in',
  output: 'bellhop-agent.service',
  configuration: {'bindir': bindir},
  install_dir: unit_dir,
)
install_data('systemd/bellhop-agent.socket', install_dir: unit_dir)
if get_option('vsock')
  install_data('systemd/bellhop-agent-vsock.socket', install_dir: unit_dir)
endif
