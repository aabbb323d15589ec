#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/scenario/reader.hpp"
#include "sim/scenario/text_file.hpp"

namespace elsim::scenario {

using Cells = std::vector<std::string>;

/// Reads a table one row at a time, in the forms that spreadsheets and people produce. Cells may be separated
/// by commas, semicolons, tabs or vertical bars, or lie in columns that a row of dashes marks, as Slurm
/// prints them. It skips blank rows and comments, which are lines that begin with "# ", or that begin with
/// "#" and have no separator.
class CsvReader {
 public:
  /// The file must outlive the reader.
  explicit CsvReader(TextFile& file) : file_(&file) {}

  /// Skips title rows until `begins_table` accepts a row, and detects the separator from that row. Returns
  /// whether such a row was found.
  bool find_start(const std::function<bool(const Cells&)>& begins_table);
  /// Takes the current row as the header, and returns its names in lower case. Later rows must not have more
  /// cells than the header, and rows that repeat it are skipped.
  Cells take_header();
  /// Advances to the next data row, and returns false at the end of the file.
  bool next();

  /// Returns the current row's cells, without surrounding spaces and without trailing empty cells.
  const Cells& cells() const { return cells_; }
  /// Returns one cell of the current row, or an empty string if the row is too short.
  const std::string& cell(std::size_t column) const;
  /// Returns the cell's text, with its comma replaced by a point if that comma can only be a decimal mark.
  /// Throws an InputError if the file mixes the two marks ambiguously.
  std::string with_decimal_point(const std::string& cell);

  /// Returns the location of the current row as "name:line".
  std::string origin() const;

 private:
  bool read_row();
  bool split();
  /// If the current row underlines the `header` with dashes, takes the columns from it and splits the header.
  bool split_underlined(const std::string& header);

  TextFile* file_;
  char separator_ = ',';
  std::vector<std::size_t> column_starts_;  // Empty unless the columns have fixed widths.
  std::string row_;
  Cells cells_;
  Cells header_;
  std::int64_t lines_read_ = 0;
  std::int64_t line_ = 0;   // Line on which the current row begins.
  std::string with_comma_;  // The last number seen with a decimal comma.
  /// The last number seen with a point that could be a thousands separator.
  std::string with_point_;
  bool points_are_decimal_ = false;  // Whether some number had a point that cannot be a thousands separator.
};

/// Parses a CSV table into one map per row, from column name to cell. Column names are in lower case, with
/// `_` between words, and an empty cell is a missing value. The header is the first row that has the column
/// `key` or, if `key` is empty, the first row that is mostly numbers. `name` identifies the text in error
/// messages.
std::vector<Value> parse_csv(const std::string& text, const std::string& name, const std::string& key = "");

}  // namespace elsim::scenario
