#include "analysis/study/runner.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <poll.h>

#include "analysis/output/words.hpp"
#include "analysis/study/interrupt.hpp"
#include "analysis/study/study_worker.hpp"
#include "sim/base/input_error.hpp"

namespace elsim::study {
namespace {

constexpr int poll_milliseconds = 200;
constexpr std::size_t most_runs_at_once = 10'000'000;  // the figures of all runs stay in memory

void check_run_count(const std::vector<Point>& points, const std::vector<RunRange>& ranges) {
  std::size_t runs = 0;
  for (const RunRange& range : ranges) runs += points[range.point].cases.size() * (range.end - range.first);
  if (runs > most_runs_at_once) {
    throw InputError("this makes {} runs over all policies and points, and the most is {}; lower --runs",
                     runs, most_runs_at_once);
  }
}

}  // namespace

Runner::Runner(const ScenarioSource& source, Journal& journal, RunnerOptions options)
    : source_(&source),
      journal_(&journal),
      options_(std::move(options)),
      dispatcher_(options_.jobs),
      slots_(options_.jobs) {}

void Runner::run_each(const std::vector<Point>& points, int runs) {
  std::vector<RunRange> ranges(points.size(), {0, 0, runs});
  for (std::size_t point = 0; point < points.size(); ++point) ranges[point].point = point;
  run(points, ranges);
}

void Runner::run(const std::vector<Point>& points, const std::vector<RunRange>& ranges) {
  check_run_count(points, ranges);
  queue(points, ranges);
  try {
    {
      const InterruptWatch watch;
      while (done_ < asked_ && interrupting_signal() == 0) work();
    }
    if (interrupting_signal() != 0) throw std::runtime_error("interrupted");
  } catch (const std::runtime_error& error) {
    if (!journal_->on_disk() || dynamic_cast<const InputError*>(&error) != nullptr) throw;
    throw std::runtime_error(
        fmt::format("{}. The journal keeps {}, and the same command goes on from there", error.what(),
                    output::counted(static_cast<double>(journal_->runs()), "finished run")));
  }
}

void Runner::dismiss_workers() {
  for (int worker = 0; worker < std::ssize(slots_); ++worker) dismiss(worker);
}

void Runner::dismiss(int worker) {
  slots_[worker] = {};
  dispatcher_.forget(worker);
}

void Runner::queue(const std::vector<Point>& points, const std::vector<RunRange>& ranges) {
  std::map<std::string, std::set<int>> queued;  // avoids duplicates, since points may share cases
  for (const RunRange& range : ranges) {
    const Point& point = points[range.point];
    for (std::size_t policy = 0; policy < point.cases.size(); ++policy) {
      WorkItem item{&point, policy};
      const std::string& key = item.subject().key;
      for (int run = range.first; run < range.end; ++run) {
        if (journal_->lacks(key, run) && queued[key].insert(run).second) item.runs.push_back(run);
      }
      asked_ += item.runs.size();
      if (!item.runs.empty()) dispatcher_.add(std::move(item));
    }
  }
}

void Runner::work() {
  std::vector<pollfd> sockets(slots_.size(), {.fd = -1, .events = POLLIN});
  for (int worker = 0; worker < std::ssize(slots_); ++worker) {
    assign_work(worker);
    if (slots_[worker].item) sockets[worker].fd = slots_[worker].process->socket();
  }
  if (done_ == asked_) return;
  if (options_.progress) options_.progress(done_, std::max(asked_, expected_));
  if (poll(sockets.data(), sockets.size(), poll_milliseconds) <= 0) return;
  for (int worker = 0; worker < std::ssize(slots_); ++worker) {
    const std::optional<WorkItem>& item = slots_[worker].item;
    if (item && sockets[worker].revents != 0) collect(worker, *item);
  }
}

void Runner::assign_work(int worker) {
  WorkerSlot& slot = slots_[worker];
  while (!slot.item) {
    std::optional<WorkItem> item = dispatcher_.next(worker);
    if (!item) return;
    // Skip the item if its policy has turned out to be infeasible.
    if (!journal_->lacks(item->subject().key, item->runs.front())) {
      done_ += item->runs.size();
      continue;
    }
    if (!slot.process) {
      // A local is safe here, because the forked child never leaves this scope.
      StudyWorker study_worker(*source_);
      slot.process = std::make_unique<Process>(
          [&](const std::string& request, const Process::Send& send) { study_worker.serve(request, send); },
          journal_->lock());
    }
    slot.process->ask(request_for(*item));
    slot.began = std::chrono::steady_clock::now();
    slot.item = std::move(item);
  }
}

void Runner::collect(int worker, const WorkItem& item) {
  WorkerSlot& slot = slots_[worker];
  const std::optional<std::string> lines = slot.process->receive();
  if (!lines) {
    replace(worker, item);
    return;
  }
  if (lines->empty()) return;
  const std::size_t last = lines->rfind('\n', lines->size() - 2) + 1;
  const char kind = (*lines)[last];
  const bool ended = kind == answer_done || kind == answer_bad_input || kind == answer_failed;
  journal_->enter(ended ? lines->substr(0, last) : *lines);
  if (!ended) return;

  std::string message = lines->substr(last + 1, lines->size() - last - 2);
  std::ranges::replace(message, answer_line_break, '\n');
  if (kind == answer_bad_input) throw InputError(message);
  if (kind == answer_failed)
    throw std::runtime_error(fmt::format("policy {}: {}", item.subject().name, message));
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - slot.began;
  dispatcher_.finished(worker, item.runs.size(), {time.count()});
  done_ += item.runs.size();
  slot.item.reset();
}

/// Queues a dead worker's unfinished runs again. Throws if the same run has killed a worker before.
void Runner::replace(int worker, WorkItem item) {
  const auto [exit_reason, is_out_of_time] = slots_[worker].process->wait_for_exit();
  dismiss(worker);
  const Case& subject = item.subject();
  done_ += std::erase_if(item.runs, [&](int run) { return !journal_->lacks(subject.key, run); });
  if (item.runs.empty() || interrupting_signal() != 0) return;
  const std::string where =
      fmt::format("in run {} of policy {} ({})", item.runs.front(), subject.name, exit_reason);
  if (is_out_of_time) throw std::runtime_error("a worker was killed " + where);
  if (!crashed_runs_.emplace(subject.key, item.runs.front()).second)
    throw std::runtime_error("a second worker died " + where);
  if (options_.warn) options_.warn(fmt::format("a worker died {}; another takes over", where));
  dispatcher_.add(std::move(item));
}

}  // namespace elsim::study
