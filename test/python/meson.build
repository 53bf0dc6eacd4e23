lying_agent_exe = executable(
  'lying-agent',
  'lying_agent.cpp',
  link_with: harness_lib,
  dependencies: test_dep,
  override_options: quick_to_build,
)

python_folders = get_option('vm_tests') and get_option('vsock') ? ['client', 'vm'] : ['client']

foreach folder : python_folders
  test(
    'python/' + folder,
    find_program('run'),
    args: [get_option('python'), meson.project_build_root(), folder],
    suite: 'python',
    depends: [agent_manifest, bellhop_exe, custom_agent_exe, launcher_programs, lying_agent_exe],
    timeout: 1200,
    priority: folder == 'vm' ? 3 : 0,  # It is the longest of all.
  )
endforeach
