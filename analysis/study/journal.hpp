#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "analysis/output/posix.hpp"
#include "analysis/study/record_lines.hpp"

namespace elsim::study {

inline constexpr const char* journal_file = "journal.jsonl";

/// The work that a journal is for.
struct Purpose {
  std::string work;             // "run", "sweep", "shard 0/4 of a sweep"
  std::string scenario;         // a digest, where the cases are not known beforehand
  std::set<std::string> cases;  // their keys, where they are
  bool replaceable = false;     // once it is finished, other work may take the folder
};

struct JournalHead {
  Purpose purpose;      // without its cases
  std::string program;  // a digest of the one that wrote it
  bool finished = false;
  std::string outline;  // JSON: what `merge` needs besides the runs
};

struct JournalContents {
  JournalHead head;
  Records records;
  std::size_t bytes = 0;  // up to the last whole line
};

/// Throws an InputError if the folder has no sound journal.
JournalContents read_journal(const std::filesystem::path& folder);

/// The runs that are finished. With a folder, each is on disk as soon as it is entered.
class Journal {
 public:
  /// In memory only.
  Journal() = default;
  /// Takes up the runs that the folder has for this purpose. Throws an InputError if it holds other work
  /// that would be lost, unless `fresh`.
  Journal(const std::filesystem::path& folder, const Purpose& purpose, bool fresh);

  const Records& records() const { return records_; }
  bool lacks(const std::string& key, int run) const;
  std::size_t runs() const;
  bool on_disk() const { return !file_.empty(); }

  /// Whole lines, as `record_lines` writes them. They reach the disk whole or not at all.
  void enter(const std::string& lines);
  /// Marks the work as done, and puts the lines in an order that does not depend on who was faster.
  void finish(const std::string& outline = "");

 private:
  void take_up(const Purpose& purpose);
  void rewrite();

  std::filesystem::path file_;
  output::Descriptor lock_;
  output::Descriptor output_;
  std::size_t bytes_ = 0;
  JournalHead head_;
  Records records_;
};

}  // namespace elsim::study
