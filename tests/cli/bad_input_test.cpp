#include <algorithm>
#include <cstdlib>
#include <regex>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>
#include <unistd.h>

#include "study/support.hpp"
#include "support/dice.hpp"

namespace elsim::test {
namespace {

/// A small scenario that uses most keys.
const char* const busy_yaml = R"(model:
  {layers: 4, hidden: 256, heads: 8, vocab: 1000, attention: {window: 64}, moe: {experts: 4, top_k: 2}}
cluster:
  {gpu: {memory: 80GB, tflops: 0.1, memory_bandwidth: 1TB/s}, nodes: 4, gpus_per_node: 2, spares: 1, racks: {nodes: 2}}
training: {global_batch: 8, optimizer: {offload: [m]}}
layout: {tp: 2, pp: 2, dp: 2, zero: 1}
until: {time: 1h}
failures:
  node_mtbf: 4h
  repair: {distribution: lognormal, mean: 10min, median: 5min}
  bursts: {node_mtbf: 9h, size: 2, notice: 1min}
  slow: {node_mtbf: 9h, speed: 0.5, for: 5min}
events: [{at: 10min, fail: [1], repair: 5min}, {at: 30min, resize: 2}]
policies:
  - {like: double, on_failure: shrink, checkpoint: {every: 5min, write_time: 10s, read_time: 10s}}
)";

/// Returns each key of the resolved scenario that holds a number, with the unit that it is written in.
std::vector<std::pair<std::string, std::string>> numeric_keys() {
  const std::regex quantity(R"([0-9.e-]+([a-zA-Z/]*))");
  std::vector<std::pair<std::string, std::string>> keys;
  const scenario::Scenario scenario = scenario_from(busy_yaml);
  for (const scenario::Resolved::Entry& entry : scenario.resolved.entries) {
    std::string key = fmt::format("{}", fmt::join(entry.path, "."));
    std::erase(key, '#');
    if (std::smatch match; std::regex_match(entry.text, match, quantity)) keys.emplace_back(key, match[1]);
  }
  return keys;
}

bool has_no_number(const std::string& text) {
  return std::ranges::any_of(Sets{" nan", "-nan", " inf ", " inf%", "-inf"},
                             [&](const std::string& word) { return text.find(word) != std::string::npos; });
}

/// Runs a command in a child process as a user other than root, since root may write to any folder. Returns
/// its exit status, or EXIT_FAILURE if it prints a result or lacks the message.
int status_as_user(const Sets& words, const std::string& message) {
  constexpr uid_t nobody = 65534;
  const pid_t child = fork();
  if (child == 0) {
    if (geteuid() == 0 && setuid(nobody) != 0) _exit(EXIT_FAILURE);
    const Reply reply = elsim(words);
    _exit(reply.out.empty() && reply.err.find(message) != std::string::npos ? reply.status : EXIT_FAILURE);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WEXITSTATUS(status);
}

}  // namespace

TEST_CASE("Any number in any key gives finite results, or a message", "[bad-input][property]") {
  const Scratch scratch;
  const std::string file = scratch.write("busy.yaml", busy_yaml);
  const auto keys = numeric_keys();
  REQUIRE(keys.size() > 60);
  const char* seeds = std::getenv("ELSIM_TEST_SEEDS");
  std::array<int, 3> by_status{};
  for (int seed = 0; seed < (seeds != nullptr ? std::stoi(seeds) : 400); ++seed) {
    Dice dice(seed);
    Sets words = dice.among<Sets>({{"run", "--no-files"},
                                   {"run", "--no-files"},
                                   {"step", "--policy", "double"},
                                   {"memory"},
                                   {"reconfig", "--no-files", "--lost", "1", "--add", "1"}});
    words.push_back(file);
    for (int changes = dice.one_in(4) ? 2 : 1; changes > 0; --changes) {
      const auto& [key, unit] = keys[dice.between(0, static_cast<int>(keys.size()) - 1)];
      const char* number =
          dice.among({"0", "-1", "nan", "inf", "1e-300", "1e-9", "0.001", "1", "3", "1e9", "1e13", "1e300"});
      words = words + Sets{"--set", fmt::format("{}={}{}", key, number, unit)};
    }
    const Reply reply = elsim(words);
    CAPTURE(seed, words, reply.err, reply.out);
    REQUIRE((reply.status == 0 || reply.status == 2));
    CHECK(reply.out.empty() == (reply.status == 2));
    CHECK((reply.status == 0 || reply.err.find("elsim: ") != std::string::npos));
    CHECK_FALSE(has_no_number(reply.out));
    ++by_status.at(reply.status);
  }
  CHECK(by_status[0] > by_status[2] / 10);
}

TEST_CASE("Input that is too slow or too large to simulate is refused, and never clamped", "[bad-input]") {
  const StudyFolder folder;
  const auto [change, message] = GENERATE(table<std::string, std::string>({
      {"cluster.inter_node.latency=2h", "cluster.inter_node.latency: expected at most 1h"},
      {"recovery.detect=1e13s", "recovery.detect: expected at most ten years"},
      {"cluster={nodes: 131073}", "the most is 1048576 GPUs"},
      {"training.global_batch=4000000", "training.global_batch: makes about 1.6e+07 passes"},
      {"training.seq_len=128k", "could be 128000 or 131072"},
      {"training.seq_len=1M", "could be 1000000 or 1048576"},
      {"training.global_batch=2k", "could be 2000 or 2048"},
      {"model.per_layer.forward=3000d", "one step would take more than ten years"},
      {"a.b.c.d.e.f.g.h.i.j.k.l.m.n.o.p.q.r.s.t.u.v.w.x.y.z.a.b.c.d.e.f.g=1", "nested more than 32 deep"},
  }));
  check_refused(folder.call("run", "", {"--set", change}), message);
}

TEST_CASE("A study with more runs than memory can hold is refused", "[bad-input]") {
  check_refused(StudyFolder().call("sweep", "", {"--vary", "seed=1..11", "--runs", "1M"}), "11000000 runs");
}

TEST_CASE("An invalid --jobs is refused by each command that takes it", "[bad-input]") {
  const std::string command = GENERATE("run", "advise", "reconfig");
  check_refused(StudyFolder().call(command, "", {"--jobs", "0"}), "--jobs: expected a whole number from 1");
}

TEST_CASE("A step or a move of more than ten years is refused by each command", "[bad-input]") {
  const Scratch scratch;
  const std::string file = scratch.write("plain.yaml", plain_yaml);
  const Sets command = GENERATE(Sets{"step"}, Sets{"plan", "--fix", "pp=2", "--fix", "dp=2"},
                                Sets{"run", "--no-files"}, Sets{"reconfig", "--no-files"});
  // Each of 100 micro-batches reduces 4 GB of gradients, of which 2 GB leave at 500 B/s: 12.7 years.
  check_refused(elsim(command + Sets{file, "--set", "layout={pp: 2, dp: 2, zero: 2}", "--set",
                                     "training.global_batch=200", "--set",
                                     "cluster.inter_node={bandwidth: 1kB/s, efficiency: 0.5}"}),
                "one step would take more than ten years");
  check_refused(elsim(command + Sets{file, "--set", "model.per_layer.params=1e10", "--set",
                                     "cluster.storage.read=1kB/s"}),
                "560 GB of state would take more than ten years to move; check storage.read");
}

TEST_CASE("A job that can never finish is reported as stalled, with the reason", "[bad-input]") {
  const StudyFolder folder;
  const auto [change, reason] = GENERATE(table<std::string, std::string>({
      {"failures={software: {node_mtbf: 1s}}", "got no further"},
      {"failures=null", "had not finished after ten years"},
  }));
  const Reply reply = folder.call(
      "run", "", {"--set", "until={steps: 1e15}", "--set", "recovery.detect=1h", "--set", change});
  CHECK(reply.status == 0);
  CHECK_THAT(reply.out, ContainsSubstring(reason));
}

TEST_CASE("Events after the end of the run, and bursts larger than the cluster, get a warning",
          "[bad-input]") {
  CHECK_THAT(plain({"events=[{at: 2h, fail: [0]}]"}).notes,
             VectorContains(std::string("the run ends at 60 min, before 1 of its events")));
  CHECK_THAT(plain({"failures.bursts={node_mtbf: 1h, size: 9}"}).notes,
             VectorContains(std::string("a burst of 9 nodes takes the 4 that there are")));
}

TEST_CASE("A folder that cannot be written is found before anything is simulated", "[bad-input]") {
  namespace fs = std::filesystem;
  const StudyFolder folder;
  fs::permissions(folder / "", static_cast<fs::perms>(0755));
  fs::permissions(folder / "plain.yaml", static_cast<fs::perms>(0644));
  fs::create_directory(folder / "closed");
  fs::permissions(folder / "closed", static_cast<fs::perms>(0555));
  const std::string command = GENERATE("run", "advise", "reconfig");
  CHECK(status_as_user(folder.words(command, "closed", {}), "cannot hold the results") == 2);
  CHECK(status_as_user(folder.words(command, "closed/below", {}), "cannot hold the results") == 2);
}

TEST_CASE("A user's file in the results folder is never touched", "[bad-input]") {
  const StudyFolder folder;
  const Sets theirs{"out/events.csv", "out/notes.txt", "out/plots/time.gp", "out/plots/sweep-mine.gp",
                    "out/plots/progress.png"};
  for (const std::string& name : theirs) folder.write(name, "mine");
  check_refused(folder.call("run", "out", {"--fresh"}), "events.csv: is not listed as elsim's own");
  CHECK(folder.files("out").size() == theirs.size());
  CHECK(folder.call("sweep", "out", {"--vary", "seed=1,2"}).status == 0);
  CHECK(folder.read("out/events.csv") == "mine");

  std::filesystem::rename(folder / "out/events.csv", folder / "out/log.csv");
  CHECK_THAT(folder.call("run", "out", {"--fresh"}).err, ContainsSubstring("time.gp is not elsim's own"));
  CHECK(folder.call("sweep", "out", {"--vary", "seed=1,2"}).status == 0);
  // The sweep removed the run's events.csv, so the user may use that name again.
  std::filesystem::rename(folder / "out/log.csv", folder / "out/events.csv");
  check_refused(folder.call("run", "out", {"--fresh"}), "events.csv: is not listed as elsim's own");
  for (const std::string& name : theirs) CHECK(folder.read(name) == "mine");
}

}  // namespace elsim::test
