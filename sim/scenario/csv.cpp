// Implements `parse_csv` (see csv_reader.hpp), which reads a whole table into values.

#include <algorithm>

#include <boost/algorithm/string/case_conv.hpp>

#include "sim/scenario/csv_reader.hpp"
#include "sim/scenario/quantities.hpp"

namespace elsim::scenario {
namespace {

constexpr std::size_t most_cells = 1'000'000;
constexpr std::size_t longest_column_name = 100;

/// Normalizes a column name: both "Op Name" and "op-name" become "op_name".
std::string as_key(const std::string& column) {
  std::string key = boost::to_lower_copy(column.substr(0, longest_column_name));
  std::ranges::replace_if(key, [](char c) { return c == ' ' || c == '-'; }, '_');
  return key;
}

Node row_of(const Cells& header, CsvReader& reader) {
  Node row{.kind = Node::Kind::map, .origin = reader.origin()};
  for (std::size_t i = 0; i < header.size(); ++i) {
    if (header[i].empty()) continue;
    const std::string text = reader.with_decimal_point(reader.cell(i));
    const Node::Kind kind = text.empty() ? Node::Kind::null : Node::Kind::scalar;
    row.children.push_back({kind, header[i], text, {}, row.origin});
  }
  return row;
}

}  // namespace

std::vector<Value> parse_csv(const std::string& text, const std::string& name, const std::string& key) {
  TextFile file(text, name);
  CsvReader reader(file);
  const auto is_header = [&](const Cells& cells) {
    if (!key.empty()) return std::ranges::count(cells, key, as_key) > 0;
    const auto is_number = [](const std::string& cell) { return parse_number(cell).has_value(); };
    return 2 * std::ranges::count_if(cells, is_number) > std::ssize(cells);
  };
  if (!reader.find_start(is_header))
    fail_at(name, "expected a header {}", key.empty() ? "of numbers" : "with the column " + key);
  Cells header = reader.take_header();
  if (key.empty() && std::ranges::count(header, "") > 0)
    fail_at(reader.origin(), "a cell of the header is empty");
  for (std::string& column : header) column = as_key(reader.with_decimal_point(column));
  std::vector<Value> rows;
  while (reader.next()) {
    if ((rows.size() + 1) * header.size() > most_cells)
      fail_at(reader.origin(), "more than {} cells", most_cells);
    rows.emplace_back(row_of(header, reader));
  }
  if (rows.empty()) fail_at(name, "expected at least one row below the header");
  return rows;
}

}  // namespace elsim::scenario
