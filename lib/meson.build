public_headers = include_directories('include')

# For this project's own programs. Nothing outside it may include these.
private_dep = declare_dependency(
  include_directories: include_directories('.'),
  dependencies: fmt_dep,
)

# Only C++23 can size a string without filling it, which is a tenth of the cost of a download.
rpc_parts = [
  static_library(
    'bellhop-blank-string',
    'support/blank_string.cpp',
    cpp_args: cpp.get_supported_arguments('-std=c++2b'),
    dependencies: private_dep,
  ),
]
if has_own_fmt
  rpc_parts += static_library(
    'bellhop-fmt',
    'support/fmt.cpp',
    dependencies: fmt_dep,
    override_options: for_size,
  )
endif

rpc_lib = static_library(
  'bellhop-rpc',
  files(
    'auth/authorized_keys.cpp',
    'auth/challenge.cpp',
    'auth/key_file.cpp',
    'auth/key_list.cpp',
    'auth/private_key.cpp',
    'auth/public_key.cpp',
    'auth/ssh_format.cpp',
    'os/atomic_file.cpp',
    'os/directory.cpp',
    'os/endpoint.cpp',
    'os/file.cpp',
    'os/overwrite.cpp',
    'os/posix.cpp',
    'os/read_check.cpp',
    'os/socket.cpp',
    'os/spare_descriptors.cpp',
    'os/text_file.cpp',
    'os/trust.cpp',
    'os/xattrs.cpp',
    'rpc/client/client.cpp',
    'rpc/client/client_call.cpp',
    'rpc/client/client_core.cpp',
    'rpc/client/client_options.cpp',
    'rpc/client/client_session.cpp',
    'rpc/client/client_stream.cpp',
    'rpc/client/connector.cpp',
    'rpc/client/hello_probe.cpp',
    'rpc/client/key_chain.cpp',
    'rpc/client/message_tracer.cpp',
    'rpc/client/retry_queue.cpp',
    'rpc/flow.cpp',
    'rpc/server/builtin_methods.cpp',
    'rpc/server/dispatcher.cpp',
    'rpc/server/foreign/exchange.cpp',
    'rpc/server/foreign/inner_call.cpp',
    'rpc/server/foreign/relay.cpp',
    'rpc/server/peer_authenticator.cpp',
    'rpc/server/registry.cpp',
    'rpc/server/serve.cpp',
    'rpc/server/server.cpp',
    'rpc/server/server_call.cpp',
    'rpc/server/server_options.cpp',
    'rpc/server/server_session.cpp',
    'rpc/server/session_set.cpp',
    'rpc/session.cpp',
    'rpc/socket_link.cpp',
    'support/completion.cpp',
    'support/encoding.cpp',
    'support/error.cpp',
    'support/sha256.cpp',
    'support/sodium.cpp',
    'support/suggestions.cpp',
    'support/version.cpp',
    'support/wakeup.cpp',
    'support/words.cpp',
    'transport/acceptor.cpp',
    'transport/address.cpp',
    'transport/dial.cpp',
    'transport/firecracker.cpp',
    'transport/listener.cpp',
    'transport/listening_socket.cpp',
    'transport/peer_check.cpp',
    'transport/socket_file.cpp',
    'wire/chunk_queue.cpp',
    'wire/codec.cpp',
    'wire/envelope_fields.cpp',
    'wire/error.cpp',
    'wire/fast_envelope.cpp',
    'wire/frame.cpp',
    'wire/json_writer.cpp',
    'wire/message_parser.cpp',
    'wire/native_decode.cpp',
    'wire/native_encode.cpp',
    'wire/params.cpp',
    'wire/send_queue.cpp',
  ),
  get_option('vsock') ? 'os/vsock.cpp' : 'os/no_vsock.cpp',
  cpp_args: '-DBELLHOP_VERSION="@0@"'.format(meson.project_version()),
  link_whole: rpc_parts,
  include_directories: public_headers,
  dependencies: [private_dep, boost_dep, sodium_dep, threads_dep],
  install: installs_libraries,
)
rpc_dep = declare_dependency(
  link_with: rpc_lib,
  include_directories: public_headers,
  dependencies: [boost_dep, threads_dep],
)

methods_headers = include_directories('methods/include')
methods_lib = static_library(
  'bellhop-methods',
  'methods/exec.cpp',
  'methods/file_entry.cpp',
  'methods/jobs.cpp',
  include_directories: methods_headers,
  dependencies: [rpc_dep, private_dep],
  install: installs_libraries,
)
methods_dep = declare_dependency(
  link_with: methods_lib,
  include_directories: methods_headers,
  dependencies: rpc_dep,
)
