#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "analysis/output/json.hpp"

namespace elsim::output {

/// Builds a trace in Chrome's format, which Perfetto opens. Each process has named tracks of slices.
class ChromeTrace {
 public:
  void add(const std::string& process, int order, const std::string& track, const std::string& name,
           Seconds start, Seconds end, const Json& args) {
    if (end <= start) return;
    const int pid = order + 1;
    if (tracks_[pid].empty()) {
      events_.push_back({{"ph", "M"}, {"name", "process_name"}, {"pid", pid}, {"args", {{"name", process}}}});
      events_.push_back(
          {{"ph", "M"}, {"name", "process_sort_index"}, {"pid", pid}, {"args", {{"sort_index", pid}}}});
    }
    // Viewers expect the slices of a thread not to overlap, so overlapping flows get separate threads.
    std::vector<Lane>& lanes = tracks_[pid][track];
    auto lane = std::ranges::find_if(lanes, [&](const Lane& each) { return each.free <= start; });
    if (lane == lanes.end()) {
      lane = lanes.insert(lane, {++threads_});
      const Json label{{"name", track}};
      events_.push_back(
          {{"ph", "M"}, {"name", "thread_name"}, {"pid", pid}, {"tid", threads_}, {"args", label}});
    }
    lane->free = end;
    // Round the start to the nearest nanosecond and the end downwards, so that adjacent slices never overlap.
    const double from = std::round(start.value * 1e9) / 1e3;
    const double to = std::floor(end.value * 1e9 - 0.5) / 1e3;
    events_.push_back({{"ph", "X"},
                       {"name", name},
                       {"cat", track},
                       {"pid", pid},
                       {"tid", lane->thread},
                       {"ts", from},
                       {"dur", std::max(to - from, 0.0)},
                       {"args", args}});
  }

  std::string text() const {
    return Json{{"displayTimeUnit", "ms"}, {"traceEvents", events_}}.dump(-1, ' ', false,
                                                                          Json::error_handler_t::replace) +
           "\n";
  }

 private:
  struct Lane {
    int thread = 0;
    Seconds free;
  };

  Json events_ = Json::array();
  std::map<int, std::map<std::string, std::vector<Lane>>> tracks_;
  int threads_ = 1 << 21;  // thread ids start above all process ids
};

}  // namespace elsim::output
