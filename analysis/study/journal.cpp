#include "analysis/study/journal.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>

#include "analysis/output/results_folder.hpp"
#include "analysis/study/digest.hpp"
#include "sim/base/input_error.hpp"
#include "sim/scenario/scenario.hpp"

namespace elsim::study {
namespace {

/// Returns a digest of the executable or the shared library that holds this code. Another build may simulate
/// differently even if its version is the same.
const std::string& this_program() {
  static const std::string program = [] {
    Dl_info holder{};
    const bool is_library =
        dladdr(journal_file, &holder) != 0 && std::string_view(holder.dli_fname).ends_with(".so");
    return digest_of_contents(is_library ? holder.dli_fname : "/proc/self/exe");
  }();
  return program;
}

std::string head_line(const JournalHead& head) {
  const nlohmann::json json{{"version", scenario::format_version},
                            {"work", head.study_id.work},
                            {"scenario", head.study_id.scenario},
                            {"replaceable", head.study_id.replaceable},
                            {"program", head.program},
                            {"finished", head.finished},
                            {"outline", head.outline}};
  return json.dump() + '\n';
}

bool read_head(JournalHead& head, const std::string& line) {
  try {
    const nlohmann::json json = nlohmann::json::parse(line);
    head = {{json.at("work"), json.at("scenario"), {}, json.at("replaceable")},
            json.at("program"),
            json.at("finished"),
            json.at("outline")};
    return json.at("version") == scenario::format_version;
  } catch (const nlohmann::json::exception&) {
    return false;
  }
}

/// Returns nothing if the runs that were found belong to this study. Otherwise returns the reason, as the end
/// of an error message; it is empty if the kind of work differs.
std::optional<std::string> mismatch(const JournalContents& found, const StudyId& study_id) {
  const StudyId& theirs = found.head.study_id;
  const auto foreign = [&](const auto& entry) {
    return !study_id.cases.empty() && !study_id.cases.contains(entry.first);
  };
  if (theirs.work != study_id.work) return "";
  if (theirs.scenario != study_id.scenario || std::ranges::any_of(found.records, foreign))
    return " of a different scenario";
  if (found.head.program != this_program()) return " from another build of elsim";
  return std::nullopt;
}

std::runtime_error write_error(const std::filesystem::path& file, int error) {
  return std::runtime_error(fmt::format("{}: cannot be written: {}", file.string(), std::strerror(error)));
}

bool replaceable_journal(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string line;
  JournalHead head;
  return std::getline(stream, line) && read_head(head, line) && head.finished && head.study_id.replaceable;
}

}  // namespace

JournalContents read_journal(const std::filesystem::path& folder) {
  const std::string file = folder / journal_file;
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw InputError("{}: cannot be read: {}", file, std::strerror(errno));
  JournalContents contents;
  std::string line;
  // A last line without a newline was cut short by a power failure or SIGKILL. It is ignored, and its run is
  // repeated.
  for (int number = 1; (std::getline(stream, line) && !stream.eof()) || number == 1; ++number) {
    if (!(number == 1 ? read_head(contents.head, line) : enter_line(contents.records, line)))
      throw InputError("{}:{}: damaged, or not written by this elsim; make the runs again with --fresh", file,
                       number);
    contents.bytes += line.size() + 1;
  }
  return contents;
}

Journal::Journal(const std::filesystem::path& folder, const StudyId& study_id, bool fresh)
    : file_(folder / journal_file),
      lock_(open(folder.c_str(), O_RDONLY | O_CLOEXEC)),
      head_{study_id, this_program()} {
  // Only a lock that another process holds is an error, because some network file systems do not support
  // locks.
  if (flock(lock_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw InputError("{}: another elsim is writing there; wait for it, or choose another folder with --out",
                     folder.string());
  std::error_code ignored;
  if (!fresh && std::filesystem::exists(file_, ignored)) resume();
  if (bytes_ == 0) {
    rewrite();
    output::remove_results(folder);
  }
  output_ = output::Descriptor(open(file_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (ftruncate(output_.number(), static_cast<off_t>(bytes_)) != 0) throw write_error(file_, errno);
}

void Journal::resume() {
  JournalContents found;
  try {
    found = read_journal(file_.parent_path());
  } catch (const InputError&) {
    if (replaceable_journal(file_)) return;
    throw;
  }
  if (const std::optional<std::string> why = mismatch(found, head_.study_id)) {
    if (found.records.empty() || (found.head.finished && found.head.study_id.replaceable)) return;
    throw InputError("{}: holds {} {}{}; choose another folder with --out, or discard it with --fresh",
                     file_.parent_path().string(), found.head.finished ? "a finished" : "an unfinished",
                     found.head.study_id.work, *why);
  }
  records_ = std::move(found.records);
  // A finished journal leaves `bytes_` at 0, so that it is rewritten with a head that says it is unfinished.
  if (!found.head.finished) bytes_ = found.bytes;
}

void Journal::rewrite() {
  output::write_result(file_.parent_path(), journal_file, [&](std::ostream& out) {
    out << head_line(head_);
    write_records(records_, [&](const std::string& line) { out << line; });
  });
  bytes_ = std::filesystem::file_size(file_);
}

bool Journal::lacks(const std::string& key, int run) const {
  const auto found = records_.find(key);
  return found == records_.end() || found->second.lacks(run);
}

std::size_t Journal::runs() const {
  std::size_t count = 0;
  for (const auto& [key, record] : records_) count += record.runs.size();
  return count;
}

void Journal::enter(const std::string& lines) {
  const output::SignalBlock undisturbed;
  for (std::size_t start = 0; start < lines.size();) {
    const std::size_t end = lines.find('\n', start) + 1;
    for (std::size_t at = start; on_disk() && at < end;) {
      const ssize_t written = write(output_.number(), &lines[at], end - at);
      if (written < 0) {
        const int error = errno;
        std::ignore = ftruncate(output_.number(), static_cast<off_t>(bytes_));
        throw write_error(file_, error);
      }
      at += written;
    }
    if (!enter_line(records_, lines.substr(start, end - start)))
      throw std::logic_error("a run has a figure that is no number");
    bytes_ += end - start;
    start = end;
  }
}

void Journal::finish(const std::string& outline) {
  head_.finished = true;
  head_.outline = outline;
  if (on_disk()) rewrite();
}

}  // namespace elsim::study
