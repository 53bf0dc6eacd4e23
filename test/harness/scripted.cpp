#include "harness/scripted.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>

#include <poll.h>

namespace bellhop::test {
namespace {

bool has_event(int socket, short event) {
  pollfd waiting{socket, event, 0};
  return ::poll(&waiting, 1, 0) == 1;
}

/// Whether its peer has hung up, after sending no more than a `hello`.
bool was_a_probe(ScriptedPeer::Socket& socket) {
  if (!has_event(socket.native_handle(), POLLHUP)) return false;
  std::string bytes(socket.available(), '\0');
  if (bytes.empty()) return true;
  socket.receive(asio::buffer(bytes), ScriptedPeer::Socket::message_peek);
  return bytes.find(R"("method":"hello")") != std::string::npos && take_message(bytes) &&
         bytes.empty();
}

}  // namespace

ScriptedPeer ScriptedPeer::dial(Loop& loop, const std::string& path) {
  Socket socket(loop.executor());
  socket.connect(path);
  return {loop, std::move(socket)};
}

void ScriptedPeer::write(std::string_view bytes) {
  loop_->wait(asio::async_write(socket_, asio::buffer(bytes), asio::use_awaitable));
}

std::string ScriptedPeer::read() {
  std::string bytes(64 << 10, '\0');
  const auto [error, count] = loop_->wait(
      socket_.async_read_some(asio::buffer(bytes), asio::as_tuple(asio::use_awaitable)));
  return bytes.substr(0, count);
}

std::string ScriptedPeer::read_all() {
  std::string all;
  for (std::string more; !(more = read()).empty();) all += more;
  return all;
}

json::value ScriptedPeer::receive() {
  for (;;) {
    if (auto message = take_message(received_)) return std::move(*message);
    const std::string bytes = read();
    if (bytes.empty()) return nullptr;
    received_ += bytes;
  }
}

json::value ScriptedPeer::answer(const json::value& result, std::optional<std::string_view> body) {
  json::value asked = receive();
  json::value message = response(asked.at("id"), result);
  if (body) message.as_object()["body"] = *body;
  send(message);
  return asked;
}

void ScriptedPeer::greet(const json::array& methods) {
  REQUIRE(answer(hello_result(methods)).at("method") == "hello");
}

ScriptedServer::ScriptedServer(Loop& loop) : loop_(loop), acceptor_(loop.executor(), path()) {}

ScriptedPeer ScriptedServer::accept() {
  while (!has_caller()) {
    loop_.wait(acceptor_.async_wait(ScriptedPeer::Socket::wait_read, asio::use_awaitable));
  }
  return {loop_, *std::exchange(caller_, std::nullopt)};
}

bool ScriptedServer::has_caller() {
  loop_.settle();
  while (!caller_ && has_event(acceptor_.native_handle(), POLLIN)) {
    ScriptedPeer::Socket socket = acceptor_.accept();
    if (!was_a_probe(socket)) caller_ = std::move(socket);
  }
  return caller_.has_value();
}

}  // namespace bellhop::test
