// `patience` makes a stopped job wait a while for its missing nodes, before its response may reshape it. It
// works with any response, by holding the events back from it.

#include "sim/policy/policy.hpp"
#include "sim/scenario/registry.hpp"

namespace elsim::policies {
namespace {

class Patience final : public policy::Policy {
 public:
  Patience(Seconds patience, std::unique_ptr<Policy> response)
      : patience_(patience), response_(std::move(response)) {}

  policy::Actions react(const policy::Events& events, const policy::JobView& job) override {
    held_.insert(held_.end(), events.begin(), events.end());
    const Time now = job.progress().now;
    const bool training = job.progress().state == policy::JobState::training;
    if (training) deadline_.reset();
    // A job that has been told to change its size has no reason to wait for its old one.
    const bool is_short =
        job.available({}) < std::ssize(job.nodes()) && job.wanted_nodes() >= std::ssize(job.nodes());
    if (!training && is_short && !deadline_) {
      deadline_ = now + to_time(patience_);
      return {policy::SetTimer{patience_}};
    }
    if (!training && is_short && now < deadline_) return {};
    return response_->react(std::exchange(held_, {}), job);
  }

  std::optional<std::string> dead_end(int nodes, const policy::JobView& job) const override {
    return held_.empty() ? response_->dead_end(nodes, job) : std::nullopt;
  }

 private:
  Seconds patience_;
  std::unique_ptr<Policy> response_;
  policy::Events held_;
  std::optional<Time> deadline_;  // the end of the wait in the present stop
};

policy::PolicyFactory with_patience(const scenario::Value& value, const policy::PolicySpec& spec) {
  const Seconds patience = value.time();
  if (to_time(patience) == Time{}) return spec.make;
  return [patience, response = spec.make] { return std::make_unique<Patience>(patience, response()); };
}

const scenario::Registration patience_key(scenario::Modifier{
    .key = {"patience", scenario::Format::time, scenario::off,
            "How long a stopped job waits for the nodes that its layout lacks, before `on_failure` reshapes "
            "it. The wait starts when the fault is detected."},
    .wrap = with_patience});

}  // namespace
}  // namespace elsim::policies
