#include "sim/scenario/csv_reader.hpp"

#include <algorithm>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "sim/base/input_error.hpp"

namespace elsim::scenario {
namespace {

constexpr int most_title_rows = 50;
constexpr std::size_t most_columns = 1000;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00A0";
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    if (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
    if (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
    if (text.starts_with(no_break_space)) text.remove_prefix(no_break_space.size());
    if (text.ends_with(no_break_space)) text.remove_suffix(no_break_space.size());
  }
  return text;
}

/// Reads a quoted cell whose opening quote is at `open`. Returns the position of the closing quote, or npos
/// if there is none.
std::size_t read_quoted(std::string_view row, std::size_t open, std::string& cell) {
  cell.clear();
  for (std::size_t at = open + 1; at < row.size(); ++at) {
    if (row[at] == '"' && !row.substr(at + 1).starts_with('"')) return at;
    if (row[at] == '"') ++at;
    cell += row[at];
  }
  return std::string_view::npos;
}

/// Returns the position of the text's only comma or point, if the text begins with a number that has digits
/// after that mark. Otherwise it returns npos.
std::size_t decimal_mark_in(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  const std::size_t mark = text.find_first_not_of(digits, text.starts_with('-') ? 1 : 0);
  const bool is_mark = mark != 0 && mark != std::string_view::npos && text.find_first_of(",.") == mark &&
                       text.find_last_of(",.") == mark && text.find_first_of(digits, mark) == mark + 1;
  return is_mark ? mark : std::string_view::npos;
}

}  // namespace

std::string CsvReader::origin() const { return fmt::format("{}:{}", file_->name(), line_); }

bool CsvReader::read_row() {
  do {
    file_->begin_record();
    if (!file_->read_line(row_)) return false;
    line_ = ++lines_read_;
  } while (row_.empty());
  return true;
}

/// Splits the current row into cells. Returns false if a quote is still open at the end of the row.
bool CsvReader::split() {
  const std::string_view row = row_;
  if (!column_starts_.empty()) {
    cells_.clear();
    for (std::size_t i = 0; i < column_starts_.size() && column_starts_[i] < row.size(); ++i) {
      const std::size_t end = i + 1 < column_starts_.size() ? column_starts_[i + 1] : row.size();
      cells_.emplace_back(trimmed(row.substr(column_starts_[i], end - column_starts_[i])));
    }
    while (!cells_.empty() && cells_.back().find_first_not_of('-') == std::string::npos) cells_.pop_back();
    return true;
  }
  std::size_t count = 0;
  std::size_t filled = 0;
  for (std::size_t at = 0; at <= row.size(); ++at) {
    if (count == cells_.size()) cells_.emplace_back();
    std::string& cell = cells_[count++];
    const std::size_t first = row.find_first_not_of(' ', at);
    const bool quoted = first != std::string_view::npos && row[first] == '"';
    if (quoted) {
      at = read_quoted(row, first, cell);
      if (at++ == std::string_view::npos) return false;
    }
    const std::size_t end = std::min(row.find(separator_, at), row.size());
    if (quoted) cell += row.substr(at, end - at);
    cell = trimmed(quoted ? cell : row.substr(at, end - at));
    if (!cell.empty()) filled = count;
    at = end;
  }
  cells_.resize(filled);
  return true;
}

bool CsvReader::split_underlined(const std::string& header) {
  if (row_.find_first_not_of("- ") != std::string::npos) return false;
  for (std::size_t at = row_.find('-'); at != std::string::npos; at = row_.find('-', row_.find(' ', at)))
    column_starts_.push_back(column_starts_.empty() ? 0 : at);
  row_ = header;
  return split() && cells_.size() > 1;
}

bool CsvReader::find_start(const std::function<bool(const Cells&)>& begins_table) {
  std::string previous;
  for (int row = 0; row < most_title_rows && read_row(); ++row, previous = row_) {
    if (split_underlined(previous) && begins_table(cells_)) return true;
    column_starts_.clear();
    // The comma is tried last, because commas may also be decimal marks.
    for (const char separator : {'\t', ';', '|', ','}) {
      separator_ = separator;
      if (split() && cells_.size() > 1 && begins_table(cells_)) return true;
    }
  }
  return false;
}

Cells CsvReader::take_header() {
  if (cells_.size() > most_columns) fail_at(origin(), "has more than {} columns", most_columns);
  header_ = cells_;
  Cells names;
  for (const std::string& cell : header_) {
    const std::string name = boost::to_lower_copy(cell);
    if (!name.empty() && std::ranges::count(names, name) > 0)
      fail_at(origin(), "two columns are named {}", excerpt(name));
    names.push_back(name);
  }
  return names;
}

bool CsvReader::next() {
  while (read_row()) {
    if (row_.starts_with('#') && row_.find(separator_) == std::string::npos) continue;
    for (bool whole = split(); !whole;) {
      std::string more;
      if (!file_->read_line(more)) fail_at(origin(), "a quote opens here and is never closed");
      ++lines_read_;
      row_ += '\n' + more;
      whole = std::ranges::count(more, '"') % 2 == 1 && split();
    }
    if (cells_.empty() || cells_ == header_ || cells_.front().starts_with("# ")) continue;
    if (!header_.empty() && cells_.size() > header_.size()) {
      fail_at(origin(), "has {} cells, and the header {}; put quotes around a cell with '{}' in it",
              cells_.size(), header_.size(), separator_);
    }
    return true;
  }
  if (separator_ == ';' && !with_point_.empty() && !points_are_decimal_) {
    fail_at(file_->name(),
            "in a table with semicolons, the point in {} could mark decimals or thousands; write a decimal "
            "comma, or no separator",
            excerpt(with_point_));
  }
  return false;
}

const std::string& CsvReader::cell(std::size_t column) const {
  static const std::string empty;
  return column < cells_.size() ? cells_[column] : empty;
}

std::string CsvReader::with_decimal_point(const std::string& cell) {
  const std::size_t mark = decimal_mark_in(cell);
  if (mark == std::string_view::npos) return cell;
  const std::size_t decimals =
      std::min(cell.find_first_not_of("0123456789", mark + 1), cell.size()) - mark - 1;
  const bool may_be_thousands = decimals == 3 && mark <= 3 && !cell.starts_with('0');
  // Spreadsheets separate cells with semicolons in locales that use a decimal comma.
  if (cell[mark] == ',' && may_be_thousands && separator_ != ';' && with_comma_.empty()) return cell;
  if (cell[mark] == ',') with_comma_ = cell;
  if (cell[mark] == '.' && may_be_thousands) with_point_ = cell;
  if (cell[mark] == '.' && !may_be_thousands) points_are_decimal_ = true;
  if (!with_comma_.empty() && !with_point_.empty()) {
    fail_at(
        origin(),
        "the file has both {} and {}, so one mark may part thousands; write numbers with decimal points only",
        excerpt(with_comma_), excerpt(with_point_));
  }
  std::string text = cell;
  text[mark] = '.';
  return text;
}

}  // namespace elsim::scenario
