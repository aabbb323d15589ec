#include <chrono>
#include <csignal>
#include <fstream>
#include <thread>

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/study/dispatcher.hpp"
#include "analysis/study/journal.hpp"
#include "analysis/study/process.hpp"
#include "cli/progress_bar.hpp"
#include "study/support.hpp"

namespace elsim::test {
namespace {

const Sets long_sweep{"--vary", "cluster.spares=0,1", "--runs", "1000", "--jobs", "2", "--show", "goodput"};

/// Runs `long_sweep` in a child process that the test can signal. The child writes its stderr to the file
/// `err`.
class RunningSweep {
 public:
  explicit RunningSweep(const StudyFolder& folder, rlim_t file_size = RLIM_INFINITY)
      : folder_(&folder), id_(fork()) {
    if (id_ != 0) return;
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit{file_size, file_size};
    setrlimit(RLIMIT_FSIZE, &limit);
    const rlimit no_core_files{};
    setrlimit(RLIMIT_CORE, &no_core_files);
    const Reply reply = folder.call("sweep", "out", long_sweep);
    folder.write("err", reply.err);
    _exit(reply.status);
  }

  /// Stops the process once some runs are in the journal, so that it cannot finish before the test disrupts
  /// it.
  void pause_midway() const {
    for (std::error_code missing;
         std::filesystem::file_size(*folder_ / "out/journal.jsonl", missing) < 5000 || missing;) {
      REQUIRE(waitpid(id_, nullptr, WNOHANG) == 0);
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    kill(id_, SIGSTOP);
    waitpid(id_, nullptr, WUNTRACED);
  }
  pid_t id() const { return id_; }
  pid_t a_worker() const {
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
      std::string stat;
      std::getline(std::ifstream(entry.path() / "stat"), stat);
      const std::vector<std::string> fields = split_at(stat.substr(stat.rfind(')') + 1), ' ');
      if (fields.size() > 2 && fields[2] == std::to_string(id_)) return std::stoi(stat);
    }
    throw std::runtime_error("the sweep has no worker");
  }
  /// Lets the process continue and waits for it. Returns its exit status, or -1 if it was killed.
  int finish() const {
    kill(id_, SIGCONT);
    int status = 0;
    waitpid(id_, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

 private:
  const StudyFolder* folder_;
  pid_t id_;
};

const std::map<std::string, std::string>& undisturbed_files() {
  static const std::map<std::string, std::string> files = [] {
    const StudyFolder folder;
    folder.call("sweep", "out", long_sweep);
    return folder.files("out");
  }();
  return files;
}

/// Checks that the journal holds only complete runs, that another scenario is refused, and that resuming
/// gives the same files as an undisturbed sweep.
void check_resumes(const StudyFolder& folder) {
  CHECK(folder.files("out").size() == 2);  // the journal, and the list of files
  const std::string journal = folder.read("out/journal.jsonl");
  std::size_t runs = 0;
  for (const auto& [key, record] : study::read_journal(folder / "out").records) runs += record.runs.size();
  CHECK(runs > 0);
  CHECK(runs < 2000);

  check_refused(folder.call("sweep", "out", long_sweep + Sets{"--seed", "2"}),
                "holds an unfinished sweep of a different scenario");
  check_refused(elsim({"merge", folder / "out"}), "is unfinished");
  CHECK(folder.read("out/journal.jsonl") == journal);
  CHECK_THAT(folder.call("sweep", "out", long_sweep).err,
             ContainsSubstring(fmt::format("Resuming with {} finished runs", runs)));
  CHECK((folder.files("out") == undisturbed_files()));
}

}  // namespace

TEST_CASE("After Ctrl-C or a kill the same command resumes", "[resume]") {
  const int signal = GENERATE(SIGINT, SIGKILL);
  const StudyFolder folder;
  const RunningSweep sweep(folder);
  sweep.pause_midway();
  check_refused(folder.call("sweep", "out", long_sweep), "another elsim is writing there");
  kill(sweep.id(), signal);
  CHECK(sweep.finish() == (signal == SIGINT ? 1 : -1));
  if (signal == SIGINT) {
    CHECK_THAT(folder.read("err"), ContainsSubstring("interrupted. The journal keeps"));
  } else {
    std::ofstream(folder / "out/journal.jsonl", std::ios::app) << R"({"case":"12)";
  }
  check_resumes(folder);
}

TEST_CASE("A worker that outlives its command does not keep the folder locked", "[resume]") {
  const StudyFolder folder;
  const study::StudyId study_id{.work = "run"};
  std::filesystem::create_directory(folder / "out");
  auto journal = std::make_unique<study::Journal>(folder / "out", study_id, false);
  study::Process worker([](const std::string& request, const study::Process::Send& send) { send(request); },
                        journal->lock());
  worker.ask("ready");
  REQUIRE(worker.receive() == "ready\n");
  CHECK_THROWS_WITH(study::Journal(folder / "out", study_id, false), ContainsSubstring("another elsim"));
  journal.reset();
  CHECK_NOTHROW(study::Journal(folder / "out", study_id, false));
}

TEST_CASE("A disk that fills up leaves whole runs, and the same command resumes", "[resume]") {
  const StudyFolder folder;
  CHECK(RunningSweep(folder, 20'000).finish() == 1);
  CHECK_THAT(folder.read("err"), ContainsSubstring("journal.jsonl: cannot be written"));
  CHECK(folder.read("out/journal.jsonl").back() == '\n');
  check_resumes(folder);
}

TEST_CASE("A killed worker's runs are made by another", "[resume]") {
  const StudyFolder folder;
  const RunningSweep sweep(folder);
  sweep.pause_midway();
  kill(sweep.a_worker(), SIGKILL);
  CHECK(sweep.finish() == 0);
  CHECK((folder.files("out") == undisturbed_files()));
}

TEST_CASE("A worker that reaches the limit on CPU time is reported as such, and not replaced", "[resume]") {
  const StudyFolder folder;
  const RunningSweep sweep(folder);
  sweep.pause_midway();
  kill(sweep.a_worker(), SIGXCPU);
  CHECK(sweep.finish() == 1);
  CHECK_THAT(folder.read("err"), ContainsSubstring("limit on CPU time") && !ContainsSubstring("memory") &&
                                     !ContainsSubstring("takes over"));
  check_resumes(folder);
}

TEST_CASE("Runs that are in the journal are not made again", "[resume]") {
  const StudyFolder folder;
  folder.call("run", "out", {"--runs", "2"});
  std::string journal = folder.read("out/journal.jsonl");
  const std::string figure = R"("elapsed_s":)";
  journal.replace(journal.find(figure + "3600") + figure.size(), 4, "1234");
  folder.write("out/journal.jsonl", journal);
  folder.call("run", "out", {"--runs", "3"});
  CHECK(csv_column(folder.read("out/runs.csv"), "elapsed_s", "p") == std::vector<double>{1234, 3600, 3600});
  folder.call("run", "out", {"--runs", "2", "--fresh"});
  CHECK(csv_column(folder.read("out/runs.csv"), "elapsed_s", "p") == std::vector<double>{3600, 3600});
}

TEST_CASE("Editing a file that the scenario names changes the scenario, but moving it does not", "[resume]") {
  const StudyFolder folder("failures: {trace: faults.csv}\n");
  const std::string trace = "node,start_s,end_s\n0,600,700\n1,1200,1300\n2,1800,1900\n3,2400,3600\n";
  const Sets grid{"--vary", "seed=1,2"};
  folder.write("faults.csv", trace);
  REQUIRE(folder.call("sweep", "out", grid).status == 0);
  CHECK_THAT(
      folder.call("sweep", "out", grid + Sets{"--set", "failures.trace=" + folder.write("copy.csv", trace)})
          .err,
      ContainsSubstring("Resuming"));
  folder.write("faults.csv", trace + "0,3000,3100\n");
  check_refused(folder.call("sweep", "out", grid), "a different scenario");
}

TEST_CASE("Other work replaces a finished run, but replaces a finished sweep only with --fresh", "[resume]") {
  const StudyFolder folder;
  folder.write("out/plots/mine.gp", "");
  folder.call("run", "out", {});
  CHECK(folder.call("run", "out", {"--json", "--seed", "2"}).out ==
        folder.call("run", "", {"--json", "--seed", "2"}).out);
  CHECK(folder.call("sweep", "out", {"--vary", "seed=1,2"}).status == 0);
  CHECK_FALSE(folder.files("out").contains("events.csv"));
  CHECK_FALSE(folder.files("out").contains("plots/progress.svg"));
  CHECK(folder.files("out").contains("plots/mine.gp"));

  CHECK_THAT(folder.call("sweep", "out", {"--vary", "seed=1,2,3"}).err,
             ContainsSubstring("Resuming with 2 finished runs"));
  check_refused(folder.call("sweep", "out", {"--vary", "seed=4,5"}),
                "holds a finished sweep of a different scenario");
  check_refused(folder.call("run", "out", {}), "--fresh");
  CHECK(folder.call("sweep", "out", {"--vary", "seed=4,5", "--fresh"}).status == 0);

  std::string journal = folder.read("out/journal.jsonl");
  folder.write("out/journal.jsonl", journal + "rubbish\n");
  check_refused(folder.call("sweep", "out", {"--vary", "seed=4,5"}), "journal.jsonl:6: damaged");
  folder.write("out/journal.jsonl", journal.insert(journal.find(R"("program":")") + 11, "0"));
  check_refused(folder.call("sweep", "out", {"--vary", "seed=4,5"}), "another build");
}

TEST_CASE("A lane gets a second worker only if enough work is left to repay its warm-up", "[resume]") {
  const study::Point point{.cases = {{"a", "key a", "family", "lane a"}, {"b", "key b", "family", "lane b"}}};
  const int runs = GENERATE(5, 100);
  study::Dispatcher dispatcher(2);
  dispatcher.add({&point, 0, std::deque<int>(runs)});
  dispatcher.add({&point, 1, {0}});
  CHECK(dispatcher.next(0).value().policy == 0);
  CHECK(dispatcher.next(1).value().policy == 1);
  dispatcher.finished(0, 1, Seconds{10});
  dispatcher.finished(1, 1, Seconds{10});
  CHECK_FALSE(dispatcher.next(1));
  CHECK(dispatcher.next(0).value().runs.size() == 1);
  dispatcher.finished(0, 1, Seconds{1});
  CHECK(dispatcher.next(1).has_value() == (runs == 100));
}

TEST_CASE("The progress bar shows the time left, and is drawn only on a terminal", "[resume]") {
  CHECK(cli::progress_line(250, 1000, Seconds{10}) ==
        "[#####...............]  25%  250/1000 runs, 30 s left");
  std::ostringstream pipe;
  cli::ProgressBar bar(pipe);
  std::this_thread::sleep_for(std::chrono::milliseconds(250));
  bar.show(1, 2);
  CHECK(pipe.str().empty());
}

}  // namespace elsim::test
