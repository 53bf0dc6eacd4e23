project(
  'bellhop',
  'cpp',
  version: '0.8.0',
  meson_version: '>=1.0.0',
  default_options: [
    'cpp_std=c++20',
    'warning_level=3',
    'optimization=2',
    'debug=false',
    # Most of a file's build time goes on Asio's inline code, which this compiles once for a dozen.
    'unity=on',
    'unity_size=13',
  ],
)

cpp = meson.get_compiler('cpp')

add_project_arguments(
  cpp.get_supported_arguments('-Wconversion', '-Wimplicit-fallthrough', '-Woverloaded-virtual'),
  # Lets the linker drop what the static agent does not use.
  '-ffunction-sections',
  '-fdata-sections',
  language: 'cpp',
)
if cpp.get_id() == 'gcc'
  add_project_arguments(
    '-Wno-mismatched-new-delete',  # It misreads the allocator of Asio's coroutine frames.
    '-Wno-subobject-linkage',  # In a unity build it takes each source for a header.
    language: 'cpp',
  )
endif
add_project_link_arguments('-Wl,--gc-sections', language: 'cpp')

if get_option('fuzzers')
  assert(cpp.get_id() == 'clang', 'The fuzzers need clang, as in: CXX=clang++ meson setup')
  for_fuzzing = ['-fsanitize=fuzzer-no-link,address,undefined', '-fno-sanitize-recover=all']
  add_project_arguments(for_fuzzing, '-g1', '-D_GLIBCXX_ASSERTIONS', language: 'cpp')
  add_project_link_arguments(for_fuzzing, language: 'cpp')
endif

# This check probes memory through a pipe, and so fails where a test has taken every descriptor.
if get_option('b_sanitize').contains('undefined')
  add_project_arguments('-fno-sanitize=vptr', language: 'cpp')
endif

# The sanitizers' run-time libraries need the dynamic loader.
is_sanitized = get_option('b_sanitize') != 'none' or get_option('fuzzers')
static_agent = get_option('static_agent') and not is_sanitized

# For code whose speed hardly counts, since the agent's size is memory in every guest.
for_size = get_option('optimization') == '2' ? ['optimization=s'] : []

threads_dep = dependency('threads')
sodium_dep = dependency('libsodium', static: static_agent)
boost_dep = dependency(
  'boost',
  version: '>=1.81',
  modules: ['json'],
  static: static_agent,
  include_type: 'system',
)
program_options_dep = dependency(
  'boost',
  modules: ['program_options'],
  static: static_agent,
  include_type: 'system',
)

fmt_dep = dependency('fmt', version: '>=9', include_type: 'system')
if static_agent and fmt_dep.type_name() != 'internal'
  fmt_headers = fmt_dep.partial_dependency(compile_args: true, includes: true)
  fmt_dep = declare_dependency(
    dependencies: fmt_headers,
    link_with: static_library(
      'bellhop-fmt',
      'lib/support/fmt.cpp',
      dependencies: fmt_headers,
      override_options: for_size,
    ),
  )
endif

subdir('lib')
subdir('agent')
subdir('client')
if not meson.is_subproject()
  subdir('docs/examples')
  subdir('tools/benchmarks/src')
  if get_option('tests')
    subdir('test')
  endif
endif
