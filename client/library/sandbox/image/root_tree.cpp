#include "library/sandbox/image/root_tree.hpp"

#include "os/directory.hpp"
#include "os/posix.hpp"
#include "support/encoding.hpp"
#include "support/words.hpp"

#include <bellhop/codec.hpp>

#include <boost/json/parse.hpp>

#include <algorithm>
#include <array>

namespace bellhop::sandbox {
namespace {

/// As the OCI image specification names it.
#ifdef __aarch64__
constexpr std::string_view host_architecture = "arm64";
#else
constexpr std::string_view host_architecture = "amd64";
#endif

// NOLINTBEGIN(*-identifier-naming): the members have their names in the specification.
struct ImageSettings {
  std::optional<Words> Env;
  std::optional<std::string> User;
  std::optional<std::string> WorkingDir;
};
BOOST_DESCRIBE_STRUCT(ImageSettings, (), (Env, User, WorkingDir))
// NOLINTEND(*-identifier-naming)

struct ImageConfig {
  std::optional<std::string> architecture;
  std::optional<ImageSettings> config;
};
BOOST_DESCRIBE_STRUCT(ImageConfig, (), (architecture, config))

bool looks_like_root(const Path& directory) {
  return std::ranges::any_of(std::array{"bin", "etc", "lib", "sbin", "usr"},
                             [&](const char* name) { return is_there(directory / name); });
}

Path extract_tarball(const Path& tarball, const char* name, const ToolRunner& tools) {
  Path directory = tools.directory / name;
  make_private_directory(directory);
  run_with_owners(tools, {"tar", "--extract", "--force-local", "--file", tarball, "--directory",
                          name, "--numeric-owner", "--same-owner", "--same-permissions", "--xattrs",
                          "--xattrs-include=*", "--xattrs-exclude=security.selinux"});
  // Or mke2fs could not read a file of mode 0. The image gets the mode that fakeroot has kept.
  if (::geteuid() != 0) tools.run({"chmod", "-R", "u+rX", name});
  return directory;
}

/// `tar -cf rootfs.tar rootfs` puts the root one level down.
Path root_within(const Path& extracted) {
  const Words names = names_in(extracted);
  if (names.size() != 1 || looks_like_root(extracted)) return extracted;
  const Path only = extracted / names[0];
  return !is_symlink(only) && looks_like_root(only) ? only : extracted;
}

CommandDefaults read_image_defaults(const ToolRunner& tools) {
  const auto image = from_result<ImageConfig>(
      json::parse(tools.run({"skopeo", "inspect", "--config", "oci:oci:image"})));
  const std::string architecture = image.architecture.value_or("");
  const bool also_runs = architecture == "386" && host_architecture == "amd64";
  if (!architecture.empty() && architecture != host_architecture && !also_runs) {
    throw Error(Errc::unsupported,
                fmt::format("the image is for {}, and this host is {}; build or pull it with "
                            "--platform linux/{}",
                            excerpt(architecture), host_architecture, host_architecture));
  }
  const ImageSettings settings = image.config.value_or(ImageSettings());
  CommandDefaults defaults;
  for (std::string_view variable : settings.Env.value_or(Words())) {
    const std::string name(cut(variable, '='));
    defaults.env[name] = variable;
  }
  if (settings.User != "") defaults.user = settings.User;
  if (settings.WorkingDir != "") defaults.workdir = settings.WorkingDir;
  return defaults;
}

/// Without root, umoci keeps each owner in an attribute that only it reads. So it packs the tree
/// again, as a single layer, which is then a tarball like any other.
void flatten_without_root(const ToolRunner& tools) {
  // Not `umoci insert`, whose layer is cut short in version 0.4.7.
  tools.run({"umoci", "new", "--image", "oci:flat"});
  tools.run({"umoci", "unpack", "--rootless", "--image", "oci:flat", "bundle"});
  remove_tree(tools.directory / "bundle/rootfs");
  tools.run({"umoci", "raw", "unpack", "--rootless", "--image", "oci:image", "bundle/rootfs"});
  tools.run({"umoci", "repack", "--image", "oci:flat", "bundle"});
  remove_tree(tools.directory / "bundle");
  const json::value flat =
      json::parse(tools.run({"umoci", "stat", "--json", "--image", "oci:flat"}));
  std::string_view digest = flat.at_pointer("/history/0/layer/digest").as_string();
  const std::string_view algorithm = cut(digest, ':');
  extract_tarball(tools.directory / "oci/blobs" / algorithm / digest, "root", tools);
}

RootTree unpack_image_archive(const Path& extracted, const char* transport, const ToolRunner& tools) {
  for (const char* name : {"skopeo", "umoci"}) require_program(name);  // Before the slow steps.
  // Packed anew, since skopeo 1.9 fails on some compressed archives, and would take a colon in the
  // user's path for the start of a tag.
  tools.run({"tar", "--create", "--file", "archive", "--directory", extracted, "."});
  remove_tree(extracted);
  remove_tree(tools.directory / "owners");  // Its inode numbers are free to be used again.
  // A local file has no signature for a policy to check.
  tools.run({"skopeo", "--insecure-policy", "--tmpdir", tools.directory, "copy", "--quiet",
             "--dest-compress-format=gzip", "--dest-compress-level=1", fmt::format("{}:archive", transport),
             "oci:oci:image"});
  remove_tree(tools.directory / "archive");
  RootTree tree{tools.directory / "root", read_image_defaults(tools)};
  if (::geteuid() == 0) {
    tools.run({"umoci", "raw", "unpack", "--image", "oci:image", "root"});
  } else {
    flatten_without_root(tools);
  }
  remove_tree(tools.directory / "oci");
  return tree;
}

}  // namespace

Path check_source(const std::string& source) {
  struct stat status{};
  checked(::stat(source.c_str(), &status), "open", source);
  if (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)) return std::filesystem::canonical(source);
  throw Error(
      Errc::invalid_params,
      fmt::format("{} is neither a directory nor a regular file; save it to a file first", source))
      .with_field("source");
}

RootTree unpack_source(const Path& source, const ToolRunner& tools) {
  if (is_folder(source)) {
    if (source == "/" || lies_within(canonical(tools.directory).native(), source.native())) {
      throw Error(Errc::invalid_params,
                  fmt::format("{} holds the home of sandboxes, so the template would be a part of "
                              "itself; set BELLHOP_HOME to another directory",
                              source.native()))
          .with_field("source");
    }
    return {source};
  }
  const Path extracted = extract_tarball(source, "extracted", tools);
  const bool is_dockers = is_there(extracted / "manifest.json");
  if (looks_like_root(extracted) || !(is_dockers || is_there(extracted / "oci-layout"))) {
    return {root_within(extracted)};
  }
  return unpack_image_archive(extracted, is_dockers ? "docker-archive" : "oci-archive", tools);
}

void run_with_owners(const ToolRunner& tools, Words words) {
  if (::geteuid() != 0) {
    if (!is_there(tools.directory / "owners")) create_private(tools.directory / "owners");
    words[0] = require_program(words[0]);
    words.insert(words.begin(), {"fakeroot", "-i", "owners", "-s", "owners", "--"});
  }
  tools.run(words);
}

}  // namespace bellhop::sandbox
