#include "scan/check.hpp"
#include "scan/stages/private_key.hpp"
#include "support/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace bellhop::agent::scan {
namespace {

/// Where some tool keeps its secret.
struct Store {
  std::string_view end_of_path;
  std::string_view tool;

  /// Words, in lower case, of which one stands before the secret. With none, all of it is secret.
  /// "@" stands for a URL with a password.
  std::string_view keys = {};

  std::string_view within = {};  ///< What must stand somewhere in the path.

  /// This runs for every file, and the last letter rules out most.
  bool is_at(std::string_view path) const {
    return (end_of_path.empty() || path.back() == end_of_path.back()) &&
           path.ends_with(end_of_path) && contains(path, within);
  }
};

constexpr auto cloud_stores = std::to_array<Store>({
    {"/.aws/credentials", "AWS", "aws_secret_access_key aws_access_key_id aws_session_token"},
    {"/.aws/config", "AWS", "aws_secret_access_key aws_session_token"},
    {"/.s3cfg", "S3", "secret_key"},
    {"/.boto", "S3", "secret_access_key refresh_token"},
    {"/application_default_credentials.json", "Google Cloud",
     "refresh_token private_key client_secret"},
    {"/gcloud/credentials.db", "Google Cloud", "refresh_token private_key"},
    {"/.azure/accessTokens.json", "Azure", "accesstoken refreshtoken"},
    {"/.azure/msal_token_cache.json", "Azure", "secret"},
    {"/.azure/service_principal_entries.json", "Azure", "client_secret"},
    {"/doctl/config.yaml", "DigitalOcean", "access-token"},
    {"/.kube/config", "Kubernetes", "token client-key-data password"},
    {".conf", "Kubernetes", "token client-key-data", "/etc/kubernetes/"},
    {"/k3s/k3s.yaml", "Kubernetes", "token client-key-data password"},
    {"/credentials.tfrc.json", "Terraform", "token"},
    {"/.vault-token", "Vault"},
});

constexpr auto registry_stores = std::to_array<Store>({
    {"/.docker/config.json", "a container registry", "auth identitytoken password"},
    {"/containers/auth.json", "a container registry", "auth identitytoken"},
    {"/.dockercfg", "a container registry", "auth"},
    {"npmrc", "npm", "_authtoken _auth _password"},
    {"/.yarnrc.yml", "npm", "npmauthtoken npmauthident"},
    {"/.pypirc", "PyPI", "password"},
    {"/pip.conf", "a Python index", "@"},
    {"/.cargo/credentials", "a Rust registry", "token"},
    {"/.cargo/credentials.toml", "a Rust registry", "token"},
    {"/.gem/credentials", "RubyGems", "rubygems_api_key github"},
    {"/.m2/settings.xml", "Maven", "<password"},
    {"/apt/auth.conf", "apt", "password"},
    {"", "apt", "password", "/apt/auth.conf.d/"},
});

constexpr auto git_stores = std::to_array<Store>({
    {"/.git-credentials", "git", "@"},
    {"/git/credentials", "git", "@"},
    {"gitconfig", "git", "@ authorization"},
    {"/config", "git", "@ authorization", "/.git/"},
    {"/.config/git/config", "git", "@ authorization"},
    {"/.netrc", "git and curl", "password"},
    {"/gh/hosts.yml", "GitHub", "oauth_token"},
    {"/glab-cli/config.yml", "GitLab", "token"},
});

/// Whether a value stands at the start of `rest`, and not a gap, a comment or a variable.
bool starts_value(std::string_view rest) {
  const std::size_t start = rest.find_first_not_of(" \t=:>\"'");
  if (start == 0 || start == std::string_view::npos) return false;
  const bool is_comment = rest[start] == '#' && rest[start - 1] == ' ';
  rest.remove_prefix(start);
  return !is_comment && !contains("<{},", rest.substr(0, 1)) && !rest.starts_with("${") &&
         !rest.starts_with("$(");
}

/// As in `https://user:password@host`, or with a token in the user's place.
bool has_url_with_secret(std::string_view line) {
  constexpr std::string_view mark = "://";
  constexpr std::size_t shortest_token = 20;
  for (std::size_t at = 0; (at = line.find(mark)) != std::string_view::npos;) {
    line.remove_prefix(at + mark.size());
    const std::string_view authority = line.substr(0, line.find_first_of("/ "));
    if (!contains(authority, "@")) continue;
    const std::string_view user = authority.substr(0, authority.rfind('@'));
    const std::size_t colon = user.find(':');
    if (colon == std::string_view::npos ? user.size() >= shortest_token
                                        : starts_value(user.substr(colon)))
      return true;
  }
  return false;
}

bool sets(std::string_view line, std::string_view key) {
  if (key == "@") return has_url_with_secret(line);
  for (std::size_t at = 0; (at = line.find(key, at)) != std::string_view::npos;) {
    at += key.size();
    if (starts_value(line.substr(at))) return true;
  }
  return false;
}

/// Whether `holds` is true of a line that is no comment. It gets them in lower case.
template <class Holds>
bool any_line(Audit& audit, Entry& entry, Holds holds) {
  const std::string text = lower_case(entry.head(audit));
  bool is_in_xml_comment = false;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = trim(cut(rest, '\n'));
    if (line.starts_with("<!--")) is_in_xml_comment = true;
    const bool is_comment = is_in_xml_comment || line.starts_with('#') || line.starts_with(';');
    if (!line.empty() && !is_comment && holds(line)) return true;
    if (line.ends_with("-->")) is_in_xml_comment = false;
  }
  entry.admit_unread_rest(audit);
  return false;
}

template <const auto& Stores>
void credentials(Audit& audit, Entry& entry) {
  if (!entry.is_file()) return;
  const std::string_view path = entry.path();
  for (const Store& store : Stores) {
    if (!store.is_at(path)) continue;
    const std::vector<std::string_view> keys = words_of(store.keys);
    const auto holds_secret = [&](std::string_view line) {
      return keys.empty() || std::ranges::any_of(keys, [&](auto key) { return sets(line, key); });
    };
    if (!any_line(audit, entry, holds_secret)) continue;
    audit.add_finding(Severity::high, path,
                      fmt::format("It holds credentials for {}.", store.tool));
  }
}

bool is_env_file(std::string_view name) {
  constexpr auto samples = std::to_array<std::string_view>(
      {".example", ".sample", ".template", ".dist", ".defaults", ".schema"});
  return (name == ".env" || name.starts_with(".env.")) &&
         std::ranges::none_of(samples, [&](auto sample) { return name.ends_with(sample); });
}

/// As "stripe_apikey" does, and "author" does not.
bool suggests_secret(std::string_view variable) {
  constexpr auto words =
      std::to_array<std::string_view>({"secret", "token", "pass", "passwd", "password",
                                       "passphrase", "pwd", "key", "credentials", "auth", "dsn"});
  while (!variable.empty()) {
    const std::string_view part = trim(cut(variable, '_'));
    if (std::ranges::any_of(words, [&](auto word) { return part.ends_with(word); })) return true;
  }
  return false;
}

void env_file(Audit& audit, Entry& entry) {
  if (!entry.is_file() || !is_env_file(entry.name())) return;
  bool sets_any = false;
  const bool sets_secret = any_line(audit, entry, [&](std::string_view line) {
    const std::string_view name = line.substr(0, line.find('='));
    if (!starts_value(line.substr(name.size()))) return false;
    sets_any = true;
    return suggests_secret(name) || has_url_with_secret(line);
  });
  if (sets_secret) {
    audit.add_finding(Severity::high, entry.path(), "It sets a variable that looks like a secret.");
  } else if (sets_any) {
    audit.add_finding(Severity::low, entry.path(),
                      "It sets variables, and such files often hold secrets.");
  }
}

constexpr std::string_view revoke = "Remove it from the image, and revoke what it holds.";

constexpr auto secrets_table = std::to_array<Check>({
    {"secrets.private_key", private_key,
     "Remove it from the image, and replace the key wherever it is trusted."},
    {"secrets.cloud_credentials", credentials<cloud_stores>, revoke},
    {"secrets.registry_credentials", credentials<registry_stores>, revoke},
    {"secrets.git_credentials", credentials<git_stores>, revoke},
    {"secrets.env_file", env_file,
     "Remove it from the image, and pass secrets to each guest once it runs."},
});

}  // namespace

std::span<const Check> secrets_checks() { return secrets_table; }

}  // namespace bellhop::agent::scan
