#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/scenario/text_file.hpp"

namespace elsim::scenario {

using Cells = std::vector<std::string>;

/// The rows of a table as spreadsheets and people save it, one at a time. Commas, semicolons, tabs or bars
/// part the cells. Blank rows and lines that begin with `#` are passed over.
class CsvReader {
 public:
  /// The file must outlive it.
  explicit CsvReader(TextFile& file) : file_(&file) {}

  /// Passes over titles, up to the first row that `begins_table`. Returns whether there is one.
  bool find_start(const std::function<bool(const Cells&)>& begins_table);
  /// Takes the present row as the header, and returns its names in lower case. Later rows may be no wider,
  /// and those that repeat it are passed over.
  Cells take_header();
  bool next();

  /// Without the spaces around them, and without the empty ones at the end.
  const Cells& cells() const { return cells_; }
  /// Empty beyond the row's end.
  const std::string& cell(std::size_t column) const;
  /// The text of a cell, with a point for a decimal comma where that is what the comma must be.
  std::string with_decimal_point(const std::string& cell);

  /// "name:line"
  std::string origin() const;
  [[noreturn]] void fail(const std::string& why) const;

 private:
  bool read_row();
  bool split();

  TextFile* file_;
  char separator_ = ',';
  std::string row_;
  Cells cells_;
  Cells header_;
  std::int64_t lines_read_ = 0;
  std::int64_t line_ = 0;   // where the row begins
  std::string with_comma_;  // a number that was seen with each mark
  std::string with_point_;
  bool points_are_decimal_ = false;  // one of them cannot have parted thousands
};

}  // namespace elsim::scenario
