#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/asio/awaitable.hpp>

#include <array>
#include <compare>
#include <string>
#include <string_view>
#include <vector>

/// Ed25519 keys, in OpenSSH's formats. A key of another type, or with a passphrase, throws
/// `unsupported`, and text that is no key throws `invalid_params`.
namespace bellhop {

/// An Ed25519 public key, which a server admits.
class PublicKey {
 public:
  using Raw = std::array<unsigned char, 32>;

  explicit PublicKey(const Raw& raw) : raw_(raw) {}

  /// Takes an `ssh-ed25519` line, its second word alone, or the raw bytes in base64.
  static PublicKey parse(std::string_view text);

  /// The keys of a `.pub` or `authorized_keys` file. Throws if it has none, or has a line that a
  /// server would ignore.
  static std::vector<PublicKey> load_all(const std::string& path);

  const Raw& raw() const { return raw_; }

  /// The second word of its line: the key in base64, with no type or comment.
  std::string word() const;
  std::string line(std::string_view comment = {}) const;

  /// As `ssh-keygen -l` shows it: "SHA256:" and 43 characters.
  std::string fingerprint() const;

  friend auto operator<=>(const PublicKey&, const PublicKey&) = default;

 private:
  Raw raw_;
};

using Signature = std::array<unsigned char, 64>;

/// Proves a key that may live outside the process, as in a key service.
class Signer {
 public:
  virtual ~Signer();

  virtual PublicKey public_key() const = 0;

  /// Signs `message` with plain Ed25519. It runs on the strand of the connection that asks, so it
  /// must not block, and several clients may ask at once, each for one signature. It is never
  /// cancelled: a signature that comes too late is dropped. If it throws, the client goes on to its
  /// next key.
  virtual asio::awaitable<Signature> sign(std::string message) = 0;

 protected:
  Signer() = default;
  Signer(const Signer&) = default;
  Signer(Signer&&) = default;
  Signer& operator=(const Signer&) = default;
  Signer& operator=(Signer&&) = default;
};

/// An Ed25519 private key, with which a client authenticates.
class PrivateKey final : public Signer {
 public:
  static PrivateKey generate();

  /// Takes the text of a file that `ssh-keygen -t ed25519` or `save` wrote.
  static PrivateKey parse(std::string_view text);
  static PrivateKey load(const std::string& path);

  PrivateKey(const PrivateKey&) = default;
  PrivateKey(PrivateKey&&) = default;
  PrivateKey& operator=(const PrivateKey&) = default;
  PrivateKey& operator=(PrivateKey&&) = default;
  ~PrivateKey() override;

  /// What `parse` takes.
  std::string text(std::string_view comment = {}) const;

  /// Writes `path`, with mode 0600, and `path`.pub. If either exists, it throws `already_exists`
  /// and writes neither.
  void save(const std::string& path, std::string_view comment = {}) const;

  PublicKey public_key() const override;
  asio::awaitable<Signature> sign(std::string message) override;

 private:
  PrivateKey() = default;

  std::array<unsigned char, 64> secret_{};  // The seed, and then the public key.
};

}  // namespace bellhop
