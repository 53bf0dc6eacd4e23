project('fmt', 'cpp', version: '9.1.0', license: 'MIT')

# Only its headers, since lib/support/fmt.cpp compiles the rest.
fmt_dep = declare_dependency(include_directories: 'include')
