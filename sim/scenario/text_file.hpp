#pragma once

#include <cstdint>
#include <filesystem>
#include <istream>
#include <memory>
#include <string>

#include <iconv.h>

namespace elsim::scenario {

/// A file as UTF-8 with `\n` for line ends, however it was saved. It is read piece by piece, so that a long
/// one takes no memory. Reading throws an InputError for what is not text, or is too large.
class TextFile : public std::streambuf {
 public:
  TextFile(const std::filesystem::path& file, std::int64_t most_megabytes);
  /// Bytes that are in memory already. `name` stands for them in messages.
  TextFile(const std::string& bytes, std::string name);

  const std::string& name() const { return name_; }
  /// "name:line", of the next character.
  std::string origin() const;
  /// What has been decoded and not yet read, which is empty only at the end.
  std::string_view ahead();
  /// Reads a line without its end, and returns whether there was one.
  bool read_line(std::string& line);
  /// A row or an event begins. A reader keeps one whole, so from now on none may be longer than a megabyte.
  void begin_record() { pieces_in_record_ = 0; }

 private:
  int_type underflow() override;
  void read_piece();
  void choose_encoding();
  void decode();
  void end_lines_alike();
  [[noreturn]] void refuse(const std::string& why) const;

  std::string name_;
  std::unique_ptr<std::istream> source_;
  std::int64_t most_megabytes_;
  std::unique_ptr<void, int (*)(iconv_t)> decoder_{nullptr, iconv_close};  // unless it is UTF-8
  std::string raw_;
  std::string text_;
  std::int64_t bytes_read_ = 0;
  std::int64_t lines_before_ = 0;
  int pieces_in_record_ = -1;  // until a record begins
  bool after_return_ = false;
};

/// The whole of a file that a user named.
std::string read_text(const std::filesystem::path& file);

}  // namespace elsim::scenario
