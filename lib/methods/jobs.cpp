#include "methods/jobs.hpp"

#include <bellhop/codec.hpp>

namespace bellhop::methods {

std::optional<std::size_t> output_index(std::string_view channel) {
  for (std::size_t index = 0; index < output_channels.size(); ++index) {
    if (output_channels[index] == channel) return index;
  }
  return std::nullopt;
}

json::value encode_job(const JobInfo& job) {
  json::value fields = to_json(job);
  if (job.outcome) {
    const json::value outcome = to_json(*job.outcome);
    fields.get_object().insert(outcome.get_object().begin(), outcome.get_object().end());
  }
  return fields;
}

JobInfo decode_job(const json::value& job) {
  auto info = from_result<JobInfo>(job);
  if (!info.running) info.outcome = from_result<Outcome>(job);
  return info;
}

}  // namespace bellhop::methods
