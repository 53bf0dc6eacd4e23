project('fmt', 'cpp', version: '9.1.0', license: 'MIT')

headers = include_directories('include')
fmt_dep = declare_dependency(
  include_directories: headers,
  link_with: static_library('fmt', 'src/format.cc', include_directories: headers),
)
