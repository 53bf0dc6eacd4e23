#include "library/fs/pager.hpp"

#include "library/reject.hpp"
#include "methods/fs.hpp"
#include "os/directory.hpp"
#include "support/encoding.hpp"

#include <fmt/format.h>

namespace bellhop {

Pager::Pager(Client agent, Bytes path, std::optional<std::string> user,
             std::optional<methods::XattrSet> details)
    : agent_(std::move(agent)),
      request_{std::move(path), std::nullopt, std::nullopt, std::move(user), details} {}

asio::awaitable<std::vector<methods::ListEntry>> Pager::next(CallOptions options) {
  auto page = co_await agent_.call(methods::fs_list, request_, std::move(options));
  co_return accept(std::move(page));
}

std::vector<methods::ListEntry> Pager::accept(methods::ListResult page) {
  std::vector<methods::ListEntry> entries;
  if (page.columns) entries = page.columns->take_entries();
  for (DirEntry& entry : page.entries) entries.push_back({std::move(entry)});
  for (const DirEntry& entry : entries) check(entry.name);
  is_done_ = !page.next;
  request_.after = std::move(page.next);
  return entries;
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
