#include "sim/engine/engine.hpp"

#include <algorithm>

#include "sim/engine/incremental_network.hpp"

namespace elsim::engine {
namespace {

// The network is advanced slightly past a flow's end, so that rounding leaves no remainder that would need an
// event of its own.
constexpr double overshoot = 1 + 1e-12;

}  // namespace

Engine::Engine(Bottlenecks platform, Fidelity fidelity) {
  if (fidelity == Fidelity::exact) {
    network_ = std::make_unique<SimGridNetwork>(platform);
  } else {
    network_ = std::make_unique<IncrementalNetwork>(std::move(platform));
  }
}

void Engine::send_at(int tag, int route, Bytes bytes, Seconds at) {
  if (at > now_) {
    timers_.push(at, {tag, route, bytes});
  } else {
    begin(tag, route, bytes);
  }
}

void Engine::begin(int tag, int route, Bytes bytes) {
  if (bytes < Bytes{1e-6}) {  // SimGrid would round such a small flow away and never report its end.
    ended_.push_back(tag);
    return;
  }
  prepare_change();
  network_->start(tag, route, bytes);
}

Bytes Engine::cancel(int tag) {
  prepare_change();
  const auto unreported = ended_.begin() + static_cast<std::ptrdiff_t>(reported_);
  if (const auto found = std::find(unreported, ended_.end(), tag); found != ended_.end()) {
    ended_.erase(found);
    return {};
  }
  return network_->cancel(tag);
}

std::map<int, Engine::Waiting> Engine::cancel_timers() {
  std::map<int, Waiting> all;
  while (!timers_.empty()) {
    const Seconds left = timers_.next_time() - now_;
    const Timer timer = timers_.pop();
    all[timer.tag] = {left, timer.bytes};
  }
  return all;
}

/// Advances the flows to the current time, because their rates are about to change.
void Engine::prepare_change() {
  if (flow_ends_ && now_ > network_now_) network_->advance(now_ - network_now_, ended_);
  network_now_ = now_;
  flows_changed_ = true;
}

std::optional<int> Engine::next(Seconds until) {
  while (reported_ == ended_.size()) {
    ended_.clear();
    reported_ = 0;
    const bool timer_due = !timers_.empty() && timers_.next_time() <= now_;
    if (flows_changed_ && !timer_due) {
      flow_ends_ = network_->share();
      flows_changed_ = false;
    }
    if (!timer_due && flow_ends_ && (timers_.empty() || network_now_ + *flow_ends_ <= timers_.next_time())) {
      if (network_now_ + *flow_ends_ > until) return std::nullopt;
      network_->advance(*flow_ends_ * overshoot, ended_);
      now_ = network_now_ = network_now_ + *flow_ends_;
      flows_changed_ = true;
    } else if (!timers_.empty() && timers_.next_time() <= until) {
      now_ = timers_.next_time();
      const Timer timer = timers_.pop();
      begin(timer.tag, timer.route, timer.bytes);
    } else {
      return std::nullopt;
    }
  }
  return ended_[reported_++];
}

}  // namespace elsim::engine
