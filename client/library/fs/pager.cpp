#include "library/fs/pager.hpp"

#include "library/reject.hpp"
#include "methods/fs.hpp"
#include "os/directory.hpp"
#include "support/encoding.hpp"

#include <fmt/format.h>

namespace bellhop {

Pager::Pager(Client agent, Bytes path, std::optional<std::string> user)
    : agent_(std::move(agent)),
      request_{std::move(path), std::nullopt, std::nullopt, std::move(user)} {}

asio::awaitable<std::vector<DirEntry>> Pager::next(CallOptions options) {
  auto page = co_await agent_.call(methods::fs_list, request_, std::move(options));
  for (const DirEntry& entry : page.entries) check(entry.name);
  is_done_ = !page.next;
  request_.after = std::move(page.next);
  co_return std::move(page.entries);
}

void Pager::check(std::string_view name) {
  if (!is_plain_name(name) || name <= last_name_) {
    reject(Errc::bad_reply,
           fmt::format(
               "the agent listed \"{}\" in {}{}", excerpt(name), request_.path.str(),
               is_plain_name(name) ? " twice or out of order" : ", which cannot be a file's name"));
  }
  last_name_ = name;
}

}  // namespace bellhop
