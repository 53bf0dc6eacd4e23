public_headers = include_directories('include')

# For this project's own programs. Nothing outside it may include these.
private_dep = declare_dependency(
  include_directories: include_directories('.'),
  dependencies: fmt_dep,
)

rpc_lib = static_library(
  'bellhop-rpc',
  files(
    'rpc/anchor.cpp',
    'rpc/client.cpp',
    'rpc/client_call.cpp',
    'rpc/client_options.cpp',
    'rpc/client_session.cpp',
    'rpc/client_stream.cpp',
    'rpc/connector.cpp',
    'rpc/dispatcher.cpp',
    'rpc/flow.cpp',
    'rpc/greetings.cpp',
    'rpc/registry.cpp',
    'rpc/server.cpp',
    'rpc/server_call.cpp',
    'rpc/server_options.cpp',
    'rpc/server_session.cpp',
    'rpc/session.cpp',
    'rpc/socket_link.cpp',
    'support/completion.cpp',
    'support/posix.cpp',
    'support/version.cpp',
    'support/wakeup.cpp',
    'transport/acceptor.cpp',
    'transport/address.cpp',
    'transport/admission.cpp',
    'transport/dial.cpp',
    'transport/endpoint.cpp',
    'transport/firecracker.cpp',
    'transport/listening_socket.cpp',
    'wire/chunk_queue.cpp',
    'wire/codec.cpp',
    'wire/envelope_fields.cpp',
    'wire/error.cpp',
    'wire/frame.cpp',
    'wire/json_writer.cpp',
    'wire/native_decode.cpp',
    'wire/native_encode.cpp',
    'wire/outbox.cpp',
    'wire/text.cpp',
  ),
  cpp_args: '-DBELLHOP_VERSION="@0@"'.format(meson.project_version()),
  include_directories: public_headers,
  dependencies: [private_dep, boost_dep, sodium_dep, threads_dep],
)
rpc_dep = declare_dependency(
  link_with: rpc_lib,
  include_directories: public_headers,
  dependencies: [boost_dep, threads_dep],
)

methods_headers = include_directories('methods/include')
methods_dep = declare_dependency(
  link_with: static_library(
    'bellhop-methods',
    'methods/exec.cpp',
    include_directories: methods_headers,
    dependencies: [rpc_dep, private_dep],
  ),
  include_directories: methods_headers,
  dependencies: rpc_dep,
)
