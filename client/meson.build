client_headers = include_directories('include')

bellhop_dep = declare_dependency(
  link_with: static_library(
    'bellhop',
    files(
      'library/agent.cpp',
      'library/command.cpp',
      'library/file_options.cpp',
      'library/files.cpp',
      'library/job.cpp',
      'library/job_calls.cpp',
      'library/machine.cpp',
      'library/process.cpp',
      'library/tunnel.cpp',
    ),
    include_directories: client_headers,
    dependencies: [methods_dep, private_dep],
  ),
  include_directories: client_headers,
  dependencies: methods_dep,
)
meson.override_dependency('bellhop', bellhop_dep)

bellhop_exe = executable(
  'bellhop',
  files(
    'command/agent_commands.cpp',
    'command/command_line.cpp',
    'command/conversation.cpp',
    'command/dial_command.cpp',
    'command/exec_command.cpp',
    'command/file_commands.cpp',
    'command/forward_command.cpp',
    'command/job_commands.cpp',
    'command/keyboard.cpp',
    'command/local_terminal.cpp',
    'command/machine_commands.cpp',
    'command/main.cpp',
    'command/output.cpp',
    'command/overtime.cpp',
    'command/port_forwarder.cpp',
    'command/sidecar.cpp',
    'command/signal_relay.cpp',
    'command/status_view.cpp',
    'command/stdin_pump.cpp',
  ),
  dependencies: [bellhop_dep, private_dep, program_options_dep],
  install: true,
)
