#include "harness/scans.hpp"

namespace bellhop::test {
namespace {

/// Put together here, so that no search for leaked keys stops at this file.
std::string armored(const std::string& label, const std::string& line_end = "\n") {
  const std::string line = std::string(64, 'Q') + line_end;
  return "-----BEGIN " + label + "-----" + line_end + line + line + "-----END " + label + "-----" +
         line_end;
}

TEST_CASE_FIXTURE(Scans, "a private key is known by its contents, under any name") {
  plant("/home/dev/.ssh/id_ed25519", sample_key(), 0600);
  plant("/opt/deploy", armored("RSA PRIVATE KEY", "\r\n"), 0755);
  plant("/opt/account.json", R"({"private_key": ")" + armored("PRIVATE KEY", "\\n") + "\"}");
  plant("/opt/bundle.pem",
        armored("CERTIFICATE") + std::string(100'000, '\n') + armored("EC PRIVATE KEY"));
  plant("/opt/gpg.txt", armored("PGP PRIVATE KEY BLOCK"));
  plant("/opt/putty.ppk", "PuTTY-User-Key-File-3: ssh-ed25519\n" + std::string(200, 'A'));
  plant("/usr/share/sample.key", armored("ENCRYPTED PRIVATE KEY"));
  CHECK(found("secrets.private_key") ==
        "high /home/dev/.ssh/id_ed25519, high /opt/account.json, high /opt/bundle.pem, "
        "high /opt/deploy, high /opt/gpg.txt, high /opt/putty.ppk, medium /usr/share/sample.key");
  CHECK(lines() != Contains("QQQQ"));
}

TEST_CASE_FIXTURE(Scans, "what only looks like a private key is quiet") {
  plant("/etc/ssl/cert.pem", armored("CERTIFICATE"));
  plant("/etc/ssl/public.key", armored("PUBLIC KEY"));
  plant("/home/dev/.ssh/id_rsa", "");
  plant("/opt/howto.txt",
        "Paste the -----BEGIN RSA PRIVATE KEY----- line." + std::string(200, ' ') + "Go.");
  make_directory("/opt/id_directory");
  link("/opt/id_link", "/etc/shadow");
  CHECK(found("secrets.private_key") == "");
}

struct Stored {
  const char* check;
  const char* path;
  const char* with_secret;
  const char* without;
};

TEST_CASE_FIXTURE(Scans, "a tool's file counts only where it holds a secret") {
  const auto stores = std::to_array<Stored>({
      {"cloud", ".aws/credentials", "[default]\nAWS_Secret_Access_Key = hunter2\n",
       "[default]\n#aws_secret_access_key = x\n"},
      {"cloud", ".aws/config", "aws_session_token=hunter2",
       "region = eu-west-1\naws_session_token =\n"},
      {"cloud", ".config/gcloud/application_default_credentials.json",
       R"({"refresh_token":"hunter2"})", "{}"},
      {"cloud", ".kube/config", "users:\n- user:\n    token: hunter2\n",
       "users:\n- user:\n    tokenFile: /t\n"},
      {"cloud", ".vault-token", "hunter2", "\n"},
      {"registry", ".docker/config.json", R"({"auths":{"r":{"auth":"hunter2"}}})",
       R"({"auths":{"r":{"auth":""}},"credsStore":"pass"})"},
      {"registry", ".npmrc", "//r/:_authToken=hunter2\r\n", "//r/:_authToken=${NPM_TOKEN}\n"},
      {"registry", ".pypirc", "password: hunter2\n", "username = dev\n"},
      {"registry", ".m2/settings.xml", "<password>hunter2</password>",
       "<password></password>\n<!-- as in\n<password>sample</password>\n-->"},
      {"registry", "pip.conf", "url = https://a/b https://dev:hunter2@c/",
       "url = https://a/b dev:x@c"},
      {"registry", "etc/apt/auth.conf.d/90pro", "machine m login l password hunter2", ""},
      {"git", ".git/modules/m/config", "extraHeader = Authorization: hunter2",
       "extraHeader = X-Trace: 1"},
      {"git", ".git-credentials", "https://dev:hunter2@git.example\n", ""},
      {"git", "app/.git/config", "url = https://dev:hunter2@git.example/a\n",
       "url = ssh://git@git.example:22/a@b\n"},
      {"git", ".netrc", "machine git.example login dev password hunter2",
       "machine git.example login dev\n"},
  });
  for (const Stored& store : stores) {
    const std::string path = "/home/dev/"s + store.path;
    const std::string check = "secrets."s + store.check + "_credentials";
    CAPTURE(path);
    plant(path, store.with_secret, 0600);
    CHECK(found(check) == "high " + path);
    CHECK(lines() != Contains("hunter2"));
    plant(path, store.without, 0600);
    CHECK(found(check) == "");
  }
}

TEST_CASE_FIXTURE(Scans, "an .env file is high if it seems to hold a secret") {
  plant("/a/.env", "export API_KEY='$hunter2'\n");
  plant("/b/.env.production", "DATABASE=postgres://app:hunter2@db/app\n");
  plant("/c/.env", "AUTHOR=me\nKEYCLOAK=on\nTOKEN=\nPASSWORD= # yours\n");
  plant("/d/.env", "# TOKEN=hunter2\n");
  plant("/d/.env.example", "TOKEN=yours\n");
  plant("/e/.env/bin/activate", "TOKEN=hunter2\n");
  CHECK(found("secrets.env_file") == "high /a/.env, high /b/.env.production, low /c/.env");
  CHECK(lines() != Contains("hunter2"));

  for (const char* path : {"/d/.env", "/d/long.pem"}) plant(path, std::string(2 << 20, '\n'));
  CHECK(scan().state("secrets").starts_with("partial: read only the first MiB of /d/"));
  CHECK(scan().state("secrets").ends_with(" and 1 more"));
}

}  // namespace
}  // namespace bellhop::test
