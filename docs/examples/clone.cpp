// Makes a guest that was restored from a snapshot its own: its time, its entropy, a name and a key.
#include <bellhop/agent.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_future.hpp>

#include <iostream>

namespace {

namespace asio = boost::asio;
using bellhop::PrivateKey;

asio::awaitable<void> adopt(std::string address, std::string image_file, std::string own_file,
                            std::string name) {
  const PrivateKey image_key = PrivateKey::load(image_file);
  const PrivateKey own_key = PrivateKey::generate();
  own_key.save(own_file, name);  // First: once the guest has it, no other key will do.

  const auto both = bellhop::ConnectOptions().key(image_key).key(own_key);
  const bellhop::Agent agent = co_await bellhop::connect(address, both);
  co_await agent.restored(
      bellhop::Clone().hostname(name).instance(name).authorized_key(own_key.public_key()));

  const bellhop::StatusReport status = co_await agent.status();
  std::cout << "The guest is now " << bellhop::printable(status.instance.value_or("")) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 5) throw std::runtime_error("usage: clone ADDRESS IMAGE_KEY NEW_KEY NAME");
    asio::thread_pool loop(1);
    asio::co_spawn(loop, adopt(argv[1], argv[2], argv[3], argv[4]), asio::use_future).get();
  } catch (const std::exception& error) {
    std::cerr << "clone: " << error.what() << '\n';
    return 1;
  }
}
