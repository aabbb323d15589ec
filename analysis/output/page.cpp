#include "analysis/output/page.hpp"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <sstream>

#include <fmt/format.h>

#include "analysis/output/results_folder.hpp"
#include "sim/scenario/document.hpp"

namespace elsim::output {
namespace {

constexpr const char* page_head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<style>
body { max-width: 62rem; margin: 0 auto; padding: 1.5rem 1rem 3rem; color: #1b1b1b; background: #fff;
       font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0 0 .6rem; font-size: 1.1rem; color: #555; }
h2 { margin: 2.2rem 0 .6rem; font-size: 1.15rem; border-bottom: 1px solid #ddd; }
p { margin: .4rem 0; }
.verdict { margin: 0 0 1rem; padding: .8rem 1rem; font-size: 1.25rem; background: #f1f4f7; border-left: 4px solid #556; }
.warning { padding: .4rem .8rem; background: #fff6df; }
.aside { font-size: .85rem; color: #555; }
.wide { overflow-x: auto; margin: .8rem 0; /* a shadow at the right while there is more to scroll to */
        background: linear-gradient(#fff, #fff) right / 14px 100% no-repeat local,
                    linear-gradient(to left, #0004, #0000) right / 14px 100% no-repeat; }
table { border-collapse: collapse; font-size: .88rem; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: .3rem .55rem; text-align: right; border-bottom: 1px solid #e6e6e6; }
th { border-bottom-color: #888; }
th:first-child, td:first-child { padding-left: 0; text-align: left; }
img { display: block; width: 100%; margin: .8rem 0; }
i { display: inline-block; width: .7em; height: .7em; margin-right: .4em; print-color-adjust: exact; }
pre { overflow-x: auto; padding: .8rem; font-size: .82rem; background: #f6f6f6; }
summary { cursor: pointer; padding: .25rem 0; font-weight: 600; }
summary span { font-weight: 400; color: #555; }
ul { margin: .2rem 0 .8rem; padding-left: 1.2rem; font-size: .9rem; }
li { margin: .25rem 0; }
</style>
)";

std::string escaped(const std::string& text) {
  std::string html;
  for (const char c : text) {
    const bool plain = std::string_view("&<>\"'").find(c) == std::string_view::npos;
    html += plain ? std::string(1, c) : fmt::format("&#{};", static_cast<int>(c));
  }
  return html;
}

/// Returns an SVG file as a data URL. Embedded as an image, an SVG cannot run scripts or affect the page,
/// whatever gnuplot put in it.
std::string data_url(const std::filesystem::path& file) {
  std::ostringstream svg;
  svg << std::ifstream(file, std::ios::binary).rdbuf();
  std::string url = "data:image/svg+xml,";
  for (const unsigned char c : svg.view()) {
    const bool plain = (c < 0x80 && std::isalnum(c) != 0) ||
                       std::string_view(" .,-=/:;'()_").find(static_cast<char>(c)) != std::string_view::npos;
    url += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return url;
}

}  // namespace

ReportPage::ReportPage(const std::string& title, const std::string& verdict,
                       std::vector<std::string> policies)
    : policies_(std::move(policies)),
      html_(
          fmt::format("{0}<title>{1}</title>\n<h1>{1}</h1>\n<p class=\"verdict\"><b>Verdict:</b> {2}.</p>\n",
                      page_head, escaped(title), escaped(verdict))) {}

std::string ReportPage::marked(const std::string& text) const {
  const auto policy = std::ranges::find(policies_, text);
  if (policy == policies_.end()) return escaped(text);
  return fmt::format(R"(<i style="background: {}"></i>{})",
                     policy_colour(policy_style(policies_, policy - policies_.begin())), escaped(text));
}

void ReportPage::heading(const std::string& text) { html_ += "<h2>" + escaped(text) + "</h2>\n"; }

void ReportPage::paragraphs(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) html_ += "<p>" + escaped(text) + "</p>\n";
}

void ReportPage::aside(const std::string& text) {
  html_ += R"(<p class="aside">)" + escaped(text) + "</p>\n";
}

void ReportPage::warnings(const std::vector<std::string>& texts) {
  for (const std::string& text : texts)
    html_ += R"(<p class="warning">Warning: )" + escaped(text) + ".</p>\n";
}

void ReportPage::table(const Table& rows) {
  html_ += "<div class=\"wide\"><table>\n";
  for (const TableRow& row : rows) {
    html_ += "<tr>";
    for (const std::string& cell : row) {
      // A column heading such as `checkpoint` may match a policy's name by chance, and must not get its
      // colour.
      const bool header = &row == &rows.front();
      const bool plain = header && row.front() == "policy";
      html_ += fmt::format("<{0}>{1}</{0}>", header ? "th" : "td", plain ? escaped(cell) : marked(cell));
    }
    html_ += "</tr>\n";
  }
  html_ += "</table></div>\n";
}

void ReportPage::code(const std::string& text) { html_ += "<pre>" + escaped(text) + "</pre>\n"; }

void ReportPage::plots(const std::filesystem::path& folder, const std::vector<Plot>& plots) {
  heading("Plots");
  bool missing = false;
  for (const Plot& plot : plots) {
    const std::filesystem::path file = folder / "plots" / (plot.name + ".svg");
    if (is_ours(folder, file.lexically_relative(folder))) {
      html_ += fmt::format("<img alt=\"The plot {}\" src=\"{}\">\n", escaped(plot.name), data_url(file));
    } else {
      missing = true;
    }
  }
  if (missing)
    warnings(
        {"plots are missing, since gnuplot is not installed or failed; their data and scripts are in "
         "plots/"});
}

void ReportPage::folded_list(const std::string& policy, const std::string& remark,
                             const std::vector<std::pair<std::string, std::string>>& items, bool open) {
  html_ += fmt::format("<details{}><summary>{} <span>{}</span></summary><ul>\n", open ? " open" : "",
                       marked(policy), escaped(remark));
  for (const auto& [lead, rest] : items)
    html_ += fmt::format("<li><b>{}</b> {}</li>\n", escaped(lead), escaped(rest));
  html_ += "</ul></details>\n";
}

std::string ReportPage::finish(const std::vector<std::string>& notes, const std::string& resolved_json,
                               const std::string& remark) {
  heading("Scenario");
  aside("Resolved, with every default. " + remark);
  for (const std::string& note : notes) aside("Assumed: " + note + ".");
  code(scenario::yaml_text(scenario::parse_yaml(resolved_json, "the resolved scenario")));
  return html_ + "</html>\n";
}

}  // namespace elsim::output
