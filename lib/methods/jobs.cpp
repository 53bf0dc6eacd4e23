#include <bellhop/codec.hpp>
#include <bellhop/methods/jobs.hpp>

namespace bellhop::methods {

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
