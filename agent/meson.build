agent_headers = include_directories('include')

agent_deps = [methods_dep, private_dep, program_options_dep, sodium_dep]

# Apart, since a scan is the one part that takes a fifth longer if it is built for size.
scan_lib = static_library(
  'bellhop-scan',
  files(
    'scan/audit/audit.cpp',
    'scan/audit/report.cpp',
    'scan/audit/skipped_items.cpp',
    'scan/formats/open_ports.cpp',
    'scan/formats/sshd_config.cpp',
    'scan/formats/sshd_settings.cpp',
    'scan/formats/sudo_waivers.cpp',
    'scan/formats/sudoers.cpp',
    'scan/formats/sudoers_lexer.cpp',
    'scan/formats/tables.cpp',
    'scan/image/entry.cpp',
    'scan/image/image.cpp',
    'scan/image/walk.cpp',
    'scan/methods.cpp',
    'scan/rights/access.cpp',
    'scan/rights/changeable.cpp',
    'scan/scanner.cpp',
    'scan/stages/accounts.cpp',
    'scan/stages/clone.cpp',
    'scan/stages/files.cpp',
    'scan/stages/kernel.cpp',
    'scan/stages/mounts.cpp',
    'scan/stages/network.cpp',
    'scan/stages/private_key.cpp',
    'scan/stages/secrets.cpp',
    'scan/stages/ssh.cpp',
  ),
  # Meson 1.0 miscounts the objects of a `link_whole` library whose last unit is exactly full.
  override_options: ['unity_size=1000'],
  dependencies: agent_deps,
)

agent_lib = static_library(
  'bellhop-agent',
  files(
    'agent_main.cpp',
    'compat/compat_request.cpp',
    'compat/compat_session.cpp',
    'compat/detect.cpp',
    'compat/flat_header.cpp',
    'compat/listing.cpp',
    'compat/op_dialect.cpp',
    'compat/op_files.cpp',
    'compat/payload.cpp',
    'compat/t_dialect.cpp',
    'compat/t_files.cpp',
    'exec/io/input_pipe.cpp',
    'exec/io/output_pipe.cpp',
    'exec/io/terminal.cpp',
    'exec/job_methods.cpp',
    'exec/jobs/input_writers.cpp',
    'exec/jobs/job.cpp',
    'exec/jobs/job_memory.cpp',
    'exec/jobs/jobs.cpp',
    'exec/jobs/journal.cpp',
    'exec/jobs/main_job.cpp',
    'exec/jobs/output_buffer.cpp',
    'exec/methods.cpp',
    'exec/process/child_process.cpp',
    'exec/process/launcher.cpp',
    'exec/process/signals.cpp',
    'exec/start/diagnosis.cpp',
    'exec/start/long_script.cpp',
    'exec/start/spawn.cpp',
    'exec/start/spawn_spec.cpp',
    'exec/start/stdio_pipes.cpp',
    'exec/tree/cgroup.cpp',
    'exec/tree/leftover.cpp',
    'exec/tree/parent_cgroup.cpp',
    'exec/tree/process_tree.cpp',
    'exec/tree/tree_killer.cpp',
    'forward/dial.cpp',
    'forward/methods.cpp',
    'fs/destination.cpp',
    'fs/file_call_context.cpp',
    'fs/impersonation.cpp',
    'fs/link_trust.cpp',
    'fs/list.cpp',
    'fs/listing_cache.cpp',
    'fs/methods.cpp',
    'fs/move.cpp',
    'fs/names.cpp',
    'fs/path_lock.cpp',
    'fs/read.cpp',
    'fs/remove_tree.cpp',
    'fs/resolved_path.cpp',
    'fs/root.cpp',
    'fs/splice.cpp',
    'fs/streams.cpp',
    'fs/tree_copy.cpp',
    'fs/watch_set.cpp',
    'fs/watcher.cpp',
    'fs/write.cpp',
    'machine/boot.cpp',
    'machine/identity.cpp',
    'machine/limits.cpp',
    'machine/methods.cpp',
    'machine/power.cpp',
    'machine/restore.cpp',
    'machine/unmount.cpp',
    'runtime/account.cpp',
    'runtime/elf.cpp',
    'runtime/heap.cpp',
    'runtime/lifecycle.cpp',
    'runtime/log.cpp',
    'runtime/mount_table.cpp',
    'runtime/params.cpp',
    'runtime/privileges.cpp',
    'runtime/process.cpp',
    'runtime/procfs.cpp',
    'runtime/reaper.cpp',
    'runtime/running_clock.cpp',
    'runtime/workers.cpp',
    'service.cpp',
    'startup/config_file.cpp',
    'startup/flags.cpp',
    'startup/handover.cpp',
    'startup/invocation.cpp',
    'startup/listeners.cpp',
    'startup/options.cpp',
    'startup/shell_words.cpp',
    'startup/systemd.cpp',
    'status/build_identity.cpp',
    'status/disk_status.cpp',
    'status/methods.cpp',
    'update/manifest.cpp',
    'update/methods.cpp',
    'update/reexec.cpp',
    'update/staged_binary.cpp',
  ),
  override_options: for_size,
  include_directories: agent_headers,
  link_whole: scan_lib,
  dependencies: agent_deps,
  install: installs_libraries,
)
# The sanitizers' run-time libraries need the dynamic loader.
agent_dynamic_dep = declare_dependency(
  link_with: agent_lib,
  include_directories: agent_headers,
  dependencies: methods_dep,
)
meson.override_dependency('bellhop-agent-dynamic', agent_dynamic_dep)

agent_link_args = static_agent ? ['-static'] : []
agent_dep = declare_dependency(link_args: agent_link_args, dependencies: agent_dynamic_dep)
meson.override_dependency('bellhop-agent', agent_dep)

layout = meson.current_source_dir() / 'at_work.ld'
agent_exe = executable(
  'bellhop-agent',
  'main.cpp',
  dependencies: agent_dep,
  link_args: static_agent and cpp.get_linker_id() == 'ld.bfd' ? ['-Wl,-T,' + layout] : [],
  link_depends: layout,
  install: true,
  install_tag: 'agent',
)

# What `build_identity_status` checks the binary against.
agent_manifest = custom_target(
  input: agent_exe,
  output: 'bellhop-agent.sha256',
  command: ['sh', '-c', 'cd "$1" && sha256sum bellhop-agent', 'sh', '@OUTDIR@'],
  capture: true,
  install: true,
  install_dir: get_option('datadir') / 'bellhop',
  install_tag: 'agent',
)

bindir = get_option('prefix') / get_option('bindir')
meson.add_install_script(
  '../tools/packaging/rewrite-manifest',
  bindir,
  get_option('prefix') / get_option('datadir') / 'bellhop/bellhop-agent.sha256',
  install_tag: 'agent',
)

# Not libdir, which a packager may name for the architecture.
unit_dir = 'lib/systemd/system'
configure_file(
  input: 'systemd/bellhop-agent.service.in',
  output: 'bellhop-agent.service',
  configuration: {'bindir': bindir},
  install_dir: unit_dir,
  install_tag: 'agent',
)
install_data('systemd/bellhop-agent.socket', install_dir: unit_dir, install_tag: 'agent')
if get_option('vsock')
  install_data('systemd/bellhop-agent-vsock.socket', install_dir: unit_dir, install_tag: 'agent')
endif
