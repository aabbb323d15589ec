#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analysis/output/plot.hpp"
#include "analysis/output/table.hpp"

namespace elsim::output {

/// An HTML page that needs no other file and runs no script. All that goes in is taken as text.
class ReportPage {
 public:
  /// Cells that name one of the policies get its colour.
  ReportPage(const std::string& title, const std::string& verdict, std::vector<std::string> policies);

  void heading(const std::string& text);
  void paragraphs(const std::vector<std::string>& texts);
  /// Small print.
  void aside(const std::string& text);
  void warnings(const std::vector<std::string>& texts);
  /// The first row is the header.
  void table(const std::vector<TableRow>& rows);
  void code(const std::string& text);
  /// Those that `write_plots` has drawn into the folder.
  void plots(const std::filesystem::path& folder, const std::vector<Plot>& plots);
  /// A list that folds under the policy's name. Each item is a lead and the rest.
  void folded_list(const std::string& policy, const std::string& remark,
                   const std::vector<std::pair<std::string, std::string>>& items, bool open);

  /// Ends the page with the notes and the resolved scenario.
  std::string finish(const std::vector<std::string>& notes, const std::string& resolved_json,
                     const std::string& remark = "");

 private:
  std::string marked(const std::string& text) const;

  std::vector<std::string> policies_;
  std::string html_;
};

}  // namespace elsim::output
