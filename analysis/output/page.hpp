#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analysis/output/plot.hpp"
#include "analysis/output/table.hpp"

namespace elsim::output {

/// Builds a self-contained HTML page without scripts. All text that is passed in is escaped.
class ReportPage {
 public:
  /// Table cells that name one of `policies` are marked with that policy's colour.
  ReportPage(const std::string& title, const std::string& verdict, std::vector<std::string> policies);

  void heading(const std::string& text);
  void paragraphs(const std::vector<std::string>& texts);
  /// Adds a paragraph in small print.
  void aside(const std::string& text);
  void warnings(const std::vector<std::string>& texts);
  /// Adds a table whose first row is the header.
  void table(const Table& rows);
  void code(const std::string& text);
  /// Adds a section with the plots that `write_plots` has drawn in the folder, and a warning if any is
  /// missing.
  void plots(const std::filesystem::path& folder, const std::vector<Plot>& plots);
  /// Adds a collapsible list under the policy's name. Each item is a bold lead-in and the text that follows
  /// it.
  void folded_list(const std::string& policy, const std::string& remark,
                   const std::vector<std::pair<std::string, std::string>>& items, bool open);

  /// Ends the page with the notes and the resolved scenario, and returns the HTML.
  std::string finish(const std::vector<std::string>& notes, const std::string& resolved_json,
                     const std::string& remark = "");

 private:
  std::string marked(const std::string& text) const;

  std::vector<std::string> policies_;
  std::string html_;
};

}  // namespace elsim::output
