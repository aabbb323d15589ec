#include "analysis/study/process.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <thread>

#include <fmt/format.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

namespace elsim::study {
namespace {

/// Sends all of the text. Errors are ignored, because the next read reports that the other side is gone.
void send_all(int socket, std::string_view text) {
  while (!text.empty()) {
    const ssize_t sent = send(socket, text.data(), text.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    text.remove_prefix(std::max<ssize_t>(sent, 0));
  }
}

std::optional<std::string> receive_lines(int socket, std::string& partial_line) {
  std::array<char, 1 << 16> buffer;
  const ssize_t count = read(socket, buffer.data(), buffer.size());
  if (count < 0 && errno == EINTR) return "";
  if (count <= 0) return std::nullopt;
  const std::string_view text(buffer.data(), count);
  const std::size_t whole = text.rfind('\n') + 1;
  if (whole == 0) {
    partial_line += text;
    return "";
  }
  return std::exchange(partial_line, text.substr(whole)).append(text.substr(0, whole));
}

[[noreturn]] void serve_until_closed(int socket, pid_t parent, const Process::Serve& serve) noexcept {
  // Ctrl-C reaches the whole process group. The child ignores it and lets the parent decide what to do.
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::string partial_line;
  while (getppid() == parent) {
    const std::optional<std::string> request = receive_lines(socket, partial_line);
    if (!request) break;
    if (!request->empty()) serve(*request, [&](const std::string& lines) { send_all(socket, lines); });
  }
  _exit(0);  // the child must not flush the parent's buffers or run its destructors
}

}  // namespace

Process::Process(const Serve& serve, int lock) {
  constexpr const char* cannot_start = "a worker cannot be started (try fewer --jobs)";
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category(), cannot_start);
  socket_ = output::Descriptor(ends[0]);
  const output::Descriptor theirs(ends[1]);
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), cannot_start);
  if (id_ > 0) return;
  close(lock);
  serve_until_closed(theirs.number(), parent, serve);
}

Process::~Process() {
  if (id_ <= 0) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

void Process::ask(const std::string& request) const { send_all(socket(), request + '\n'); }

std::optional<std::string> Process::receive() { return receive_lines(socket(), partial_line_); }

Process::Exit Process::wait_for_exit() {
  int status = 0;
  rusage usage{};
  wait4(std::exchange(id_, 0), &status, 0, &usage);
  if (!WIFSIGNALED(status)) return {fmt::format("exit status {}", WEXITSTATUS(status))};
  // The kernel sends SIGXCPU at the soft limit on CPU time, and SIGKILL at the hard one.
  rlimit limit{};
  getrlimit(RLIMIT_CPU, &limit);
  const auto seconds = static_cast<rlim_t>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec);
  if (WTERMSIG(status) == SIGXCPU || (WTERMSIG(status) == SIGKILL && seconds + 2 >= limit.rlim_max))
    return {"it reached the limit on CPU time, which ulimit -t sets", true};
  return {WTERMSIG(status) == SIGKILL ? "SIGKILL, as when memory runs out" : strsignal(WTERMSIG(status))};
}

int usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
}

}  // namespace elsim::study
