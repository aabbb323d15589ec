#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "analysis/output/posix.hpp"
#include "analysis/study/records.hpp"

namespace elsim::study {

inline constexpr const char* journal_file = "journal.jsonl";

/// Identifies the work that a journal belongs to, so that a command resumes only from its own runs.
struct StudyId {
  std::string work;             // such as "run", "sweep" or "shard 0/4 of a sweep"
  std::string scenario;         // a digest of the scenario, if the cases are not known in advance
  std::set<std::string> cases;  // the keys of the cases, if they are known in advance
  bool replaceable = false;     // whether other work may take over the folder once this is finished
};

/// The first line of a journal file.
struct JournalHead {
  StudyId study_id;     // stored without its `cases`
  std::string program;  // a digest of the executable that wrote the journal
  bool finished = false;
  std::string outline;  // JSON that holds what `merge` needs besides the runs
};

struct JournalContents {
  JournalHead head;
  Records records;
  std::size_t bytes = 0;  // length of the file up to the end of its last complete line
};

/// Reads the folder's journal. Throws an InputError if it is missing or damaged.
JournalContents read_journal(const std::filesystem::path& folder);

/// The store of finished runs. If it has a folder, each run is written to disk as soon as it is entered, so
/// that an interrupted command can resume.
class Journal {
 public:
  /// Creates a journal that is kept in memory only.
  Journal() = default;
  /// Opens the folder's journal and loads the runs that it has for this study. Throws an InputError if the
  /// folder holds other work that would be lost. With `fresh`, it discards whatever the journal held.
  Journal(const std::filesystem::path& folder, const StudyId& study_id, bool fresh);

  const Records& records() const { return records_; }
  bool lacks(const std::string& key, int run) const;
  std::size_t runs() const;
  bool on_disk() const { return !file_.empty(); }
  /// Returns the descriptor whose lock keeps other commands out of the folder, or -1 if there is no folder.
  int lock() const { return lock_.number(); }

  /// Appends complete lines in the format of `write_records`. Each line is written in full or not at all.
  void enter(const std::string& lines);
  /// Marks the work as finished, and rewrites the lines in an order that does not depend on the workers'
  /// timing.
  void finish(const std::string& outline = "");

 private:
  void resume();
  void rewrite();

  std::filesystem::path file_;
  output::Descriptor lock_;
  output::Descriptor output_;
  std::size_t bytes_ = 0;
  JournalHead head_;
  Records records_;
};

}  // namespace elsim::study
