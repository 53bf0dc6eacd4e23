#include "startup/flags.hpp"

#include "startup/options.hpp"

namespace bellhop::agent {
namespace {

namespace po = boost::program_options;

constexpr unsigned line_width = 100;
constexpr unsigned help_width = 56;

/// Signed, because Program_options would read "-1" as a very large unsigned number.
po::typed_value<std::int64_t>* number(std::size_t usual) {
  return po::value<std::int64_t>()->value_name("N")->default_value(
      static_cast<std::int64_t>(usual));
}

po::typed_value<std::int64_t>* number(std::chrono::milliseconds usual) {
  return number(static_cast<std::size_t>(usual.count()));
}

po::typed_value<std::string>* text(const char* name) {
  return po::value<std::string>()->value_name(name);
}

po::typed_value<Words>* list(const char* name) { return po::value<Words>()->value_name(name); }

}  // namespace

po::options_description describe_settings() {
  const detail::ServerValues usual;
  po::options_description options("Options, each also a line `name = value` of the config file",
                                  line_width, help_width);
  // clang-format off
  options.add_options()
    ("listen", list("ADDRESS"),
     "unix:PATH or vsock:PORT; may be repeated (default: the sockets from systemd, else "
     "/run/bellhop/agent.sock, or for a user other than root, under $XDG_RUNTIME_DIR)")
    ("listen-mode", text("OCTAL"), "of Unix sockets (default: 0600, or 0660 with --listen-gid)")
    ("listen-gid", text("GROUP"), "their group, by number or name")
    ("peer-auth", text("POLICY")->default_value("same-uid-or-listen-gid", ""),
     "who may use them beside root: same-uid-or-listen-gid (default), same-uid or none")
    ("authorized-key", list("BASE64"),
     "require a key, and admit this one: the second word of its ssh-ed25519 line; may be repeated")
    ("authorized-keys", text("FILE"), "require a key, and admit those in this OpenSSH file")
    ("no-auth", po::bool_switch(), "let a vsock listener start without keys")
    ("enable", list("GROUP"),
     "switch on a group of methods, such as machine or update; may be repeated")
    ("disable", list("GROUP"), "switch one off, such as exec, fs or compat; may be repeated")
    ("run", text("COMMAND"), "start this, split into words as a shell would")
    ("on-exit", text("ACTION")->default_value("stay"), "when it ends: stay or shutdown")
    ("root", text("DIR")->default_value("/"),
     "confine the fs methods, and only those, to this directory")
    ("env", list("K=V"), "add to the environment of every command; may be repeated")
    ("user", text("USER"),
     "run a command as this user, unless it names one: a name or a uid, perhaps with :GROUP")
    ("workdir", text("DIR"), "start a command here, unless it names a directory (default: its home)")
    ("cgroup", text("DIR"),
     "give each command a cgroup below this one, so that no child escapes a kill; or none "
     "(default: /sys/fs/cgroup/bellhop for a machine's PID 1, else none)")
    ("commands-memory-mib", po::value<std::int64_t>()->value_name("N"),
     "for all commands together; needs a cgroup; 0 for no limit (default: for a machine's PID 1, what leaves the agent room)")
    ("commands-pids", po::value<std::int64_t>()->value_name("N"),
     "the same for their processes and threads")
    ("overlay", text("STORE"),
     "for a machine's PID 1: make the root writable, with the changes in tmpfs or on a device")
    ("ip", list("CIDR"),
     "for a machine's PID 1: give the network card this address, such as 10.0.0.2/24; may be repeated")
    ("gateway", list("ADDRESS"), "its default route; one for IPv4 and one for IPv6")
    ("dns", list("ADDRESS"), "a name server for /etc/resolv.conf; may be repeated")
    ("max-clients", number(usual.max_clients), "connections at once")
    ("max-calls", number(usual.max_calls), "calls in flight on each connection")
    ("max-jobs", number(256), "commands running at once")
    ("job-buffer-mib", number(1), "how much of each channel a job keeps")
    ("memory-budget-mib", number(usual.memory_budget_mib), "buffers in the whole agent; by default a machine's PID 1 takes at most a sixth of memory")
    ("client-timeout-ms", number(usual.client_timeout),
     "hang up on a peer that stops inside a message, or stops reading; 0 for never")
    ("idle-timeout-ms", number(usual.idle_timeout),
     "hang up on a peer with nothing in flight; 0 for never")
    ("log-level", text("LEVEL")->default_value("info"), "debug, info, warning or error");
  // clang-format on
  return options;
}

po::options_description describe_flags() {
  po::options_description options(line_width, help_width);
  // clang-format off
  options.add_options()
    ("config", text("FILE"), "read options from this file; flags override it, and lists add up")
    ("help,h", "show this help")
    ("version", "show the version");
  // clang-format on
  return options.add(describe_settings());
}

}  // namespace bellhop::agent
