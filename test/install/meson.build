install_files = [
  'consumers_test.cpp',
  'diagnostics_test.cpp',
  'layout_test.cpp',
  'subproject_test.cpp',
]
if static_agent
  install_files += 'packages_test.cpp'
endif

install_tests_exe = executable(
  'bellhop-install-tests',
  install_files,
  link_with: harness_lib,
  dependencies: test_dep,
  override_options: quick_to_build,
)

foreach file : install_files
  test(
    'install/' + file.replace('_test.cpp', ''),
    install_tests_exe,
    args: '--source-file=*/' + file,
    suite: 'install',
    depends: [agent_manifest, bellhop_exe, man_pages],
    timeout: 900,
    priority: 2,  # They compile, and so are the longest of all.
  )
endforeach
