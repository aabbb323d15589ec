#pragma once

#include <cstdint>
#include <filesystem>
#include <istream>
#include <memory>
#include <string>

#include <fmt/format.h>

#include "sim/base/input_error.hpp"

struct UConverter;  // from ICU

namespace elsim::scenario {

/// Throws an InputError about `origin`, which is a file, a line of one, or a flag.
template <class... Args>
[[noreturn]] void fail_at(const std::string& origin, fmt::format_string<Args...> why, Args&&... args) {
  throw InputError(origin + ": " + fmt::format(why, std::forward<Args>(args)...));
}

/// Reads a UTF-8 or UTF-16 file as UTF-8 with `\n` for every line end. It holds only one piece of the file at
/// a time, so a long file takes little memory. Reading throws an InputError if the file is not text, or is
/// too large.
class TextFile : public std::streambuf {
 public:
  TextFile(const std::filesystem::path& file, std::int64_t most_megabytes);
  /// Reads bytes that are already in memory. Messages use `name` as the name of the file.
  TextFile(const std::string& bytes, std::string name);

  const std::string& name() const { return name_; }
  /// Returns the position of the next character as "name:line".
  std::string origin() const;
  /// Returns the text that has been decoded but not yet read. It is empty only at the end of the file.
  std::string_view ahead();
  /// Reads a line without its end, and returns whether there was one.
  bool read_line(std::string& line);
  /// Marks the start of a row or an event. Readers hold a whole one in memory, so reading throws if more than
  /// a megabyte follows before the next call.
  void begin_record() { pieces_in_record_ = 0; }

 protected:
  int_type underflow() override;

 private:
  void read_piece();
  void decode();

  std::string name_;
  std::unique_ptr<std::istream> source_;
  std::int64_t most_megabytes_;
  std::shared_ptr<UConverter> decoder_;  // null unless the file is UTF-16
  std::string text_;                     // the current piece
  std::istream lines_{this};
  std::int64_t bytes_read_ = 0;
  std::int64_t lines_before_ = 0;  // in the pieces before the current one
  int pieces_in_record_ = -1;      // -1 until the first call of begin_record
  bool after_return_ = false;      // whether the last character decoded was a CR
};

/// Returns the whole text of a file, which may have at most 4 MB.
std::string read_text(const std::filesystem::path& file);

}  // namespace elsim::scenario
