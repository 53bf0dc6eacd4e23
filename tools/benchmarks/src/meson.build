executable('bellhop-echo', 'bellhop_echo.cpp', dependencies: rpc_dep, build_by_default: false)
executable('bellhop-host', 'bellhop_host.cpp', dependencies: bellhop_dep, build_by_default: false)
executable(
  'create',
  'create.cpp',
  include_directories: '../../../client',
  dependencies: [bellhop_dep, private_dep],
  build_by_default: false,
)
executable('raw', 'raw.cpp', build_by_default: false)
executable('peak-memory', 'peak_memory.cpp', build_by_default: false)

peers = get_option('peers')
peer_settings = {
  'cpp_args': ['-DNDEBUG', '-w'],  # The generated code is not written for our warnings.
  'build_by_default': false,
}

grpc_dep = dependency('grpc++', required: peers, include_type: 'system')
protobuf_dep = dependency('protobuf', required: peers, include_type: 'system')
protoc = find_program('protoc', required: peers)
grpc_plugin = find_program('grpc_cpp_plugin', required: peers)
if grpc_dep.found() and protobuf_dep.found() and protoc.found() and grpc_plugin.found()
  grpc_stubs = custom_target(
    input: 'echo.proto',
    output: ['echo.pb.cc', 'echo.pb.h', 'echo.grpc.pb.cc', 'echo.grpc.pb.h'],
    command: [
      protoc,
      '--proto_path=@CURRENT_SOURCE_DIR@',
      '--cpp_out=@OUTDIR@',
      '--grpc_out=@OUTDIR@',
      '--plugin=protoc-gen-grpc=' + grpc_plugin.full_path(),
      '@INPUT@',
    ],
  )
  executable(
    'grpc',
    'grpc.cpp',
    grpc_stubs,
    dependencies: [grpc_dep, protobuf_dep],
    override_options: ['unity=off'],
    kwargs: peer_settings,
  )
endif

capnp_dep = dependency('capnp-rpc', required: peers, include_type: 'system')
capnp = find_program('capnp', required: peers)
if capnp_dep.found() and capnp.found()
  capnp_stubs = custom_target(
    input: 'echo.capnp',
    output: ['echo.capnp.c++', 'echo.capnp.h'],
    command: [capnp, 'compile', '-oc++:@OUTDIR@', '--src-prefix=@CURRENT_SOURCE_DIR@', '@INPUT@'],
  )
  executable(
    'capnp',
    'capnp.cpp',
    capnp_stubs,
    dependencies: capnp_dep,
    override_options: ['unity=off', 'cpp_std=c++17'],  # Version 0.9 is not valid C++20.
    kwargs: peer_settings,
  )
endif
