agent_headers = include_directories('include')

agent_deps = [methods_dep, private_dep, program_options_dep, sodium_dep]

# Apart, since a scan is the one part that takes a fifth longer if it is built for size.
scan_lib = static_library(
  'bellhop-scan',
  files(
    'scan/access.cpp',
    'scan/audit.cpp',
    'scan/changeable.cpp',
    'scan/entry.cpp',
    'scan/gaps.cpp',
    'scan/image.cpp',
    'scan/methods.cpp',
    'scan/mount_table.cpp',
    'scan/open_ports.cpp',
    'scan/report.cpp',
    'scan/scanner.cpp',
    'scan/sshd_config.cpp',
    'scan/sshd_settings.cpp',
    'scan/stages/accounts.cpp',
    'scan/stages/clone.cpp',
    'scan/stages/files.cpp',
    'scan/stages/kernel.cpp',
    'scan/stages/mounts.cpp',
    'scan/stages/network.cpp',
    'scan/stages/private_key.cpp',
    'scan/stages/secrets.cpp',
    'scan/stages/ssh.cpp',
    'scan/sudo_rule.cpp',
    'scan/sudoers.cpp',
    'scan/tables.cpp',
    'scan/walk.cpp',
  ),
  dependencies: agent_deps,
)

agent_lib = static_library(
  'bellhop-agent',
  files(
    'agent_main.cpp',
    'compat/dialects.cpp',
    'compat/heading.cpp',
    'compat/op_dialect.cpp',
    'compat/t_dialect.cpp',
    'compat/t_files.cpp',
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
    'fs/actor.cpp',
    'fs/backlogs.cpp',
    'fs/destination.cpp',
    'fs/list.cpp',
    'fs/methods.cpp',
    'fs/names.cpp',
    'fs/place.cpp',
    'fs/read.cpp',
    'fs/remove_tree.cpp',
    'fs/root.cpp',
    'fs/splice.cpp',
    'fs/streams.cpp',
    'fs/turn.cpp',
    'fs/watch_set.cpp',
    'fs/watcher.cpp',
    'fs/write.cpp',
    'machine/boot.cpp',
    'machine/identity.cpp',
    'machine/methods.cpp',
    'machine/power.cpp',
    'machine/restore.cpp',
    'runtime/account.cpp',
    'runtime/heap.cpp',
    'runtime/impersonation.cpp',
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
    'startup/invocation.cpp',
    'startup/listeners.cpp',
    'startup/options.cpp',
    'startup/shell_words.cpp',
    'status/build_identity.cpp',
    'status/disk_survey.cpp',
    'status/methods.cpp',
    'update/candidate.cpp',
    'update/elf.cpp',
    'update/methods.cpp',
    'update/succession.cpp',
  ),
  override_options: for_size,
  include_directories: agent_headers,
  link_with: scan_lib,
  dependencies: agent_deps,
)
agent_dep = declare_dependency(
  link_with: agent_lib,
  link_args: static_agent ? ['-static'] : [],
  include_directories: agent_headers,
  dependencies: methods_dep,
)
meson.override_dependency('bellhop-agent', agent_dep)

layout = meson.current_source_dir() / 'at_work.ld'
agent_exe = executable(
  'bellhop-agent',
  'main.cpp',
  dependencies: agent_dep,
  link_args: static_agent and cpp.get_linker_id() == 'ld.bfd' ? ['-Wl,-T,' + layout] : [],
  link_depends: layout,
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
