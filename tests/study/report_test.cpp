#include "analysis/output/plot.hpp"
#include "study/support.hpp"

namespace elsim::test {

TEST_CASE("A run that keeps no files prints the same incidents and notes", "[report]") {
  // The second failure comes while the first spare still lacks its copies.
  const StudyFolder folder("events: [{at: 10min, fail: 1}, {at: 620s, fail: [0, 2]}]\n");
  const Sets sets{"--set", "cluster.spares=3",
                  "--set", "cluster.inter_node.bandwidth=1GB/s",
                  "--set", "policies.p.redundancy=vanilla"};
  const std::string printed = folder.call("run", "", sets).out;
  CHECK_THAT(printed,
             ContainsSubstring("protection, each hour") && ContainsSubstring("p trained unprotected for"));
  CHECK(printed == folder.call("run", "out", sets).out);
}

TEST_CASE("The report is one file that begins with the verdict and ends with the scenario", "[report]") {
  const StudyFolder folder;
  const Json summary =
      Json::parse(folder
                      .call("run", "out",
                            three_policies + Sets{"--json", "--runs", "3", "--set", "until.time=6h", "--set",
                                                  "policies.*.on_failure=wait"})
                      .out);
  const std::string html = folder.read("out/report.html");
  std::size_t at = 0;
  for (const std::string& piece :
       Sets{summary["verdict"], "<table>", "src=\"data:image/svg+xml,", "<details", "node_mtbf: 2h"}) {
    CAPTURE(piece);
    REQUIRE(html.find(piece) != std::string::npos);
    CHECK(html.find(piece) > std::exchange(at, html.find(piece)));
  }
  for (const std::string attribute : {"src=\"", "href=\""}) {
    for (at = html.find(attribute); at != std::string::npos; at = html.find(attribute, at + 1))
      CHECK(html.substr(at + attribute.size(), 5) == "data:");
  }
}

TEST_CASE("A policy keeps its colour when an earlier policy has no results", "[report]") {
  const StudyFolder folder;
  const Sets sets{
      "--set", "policies=[double, vanilla, checkpoint]", "--set", "cluster.gpu.memory=21GB", "--runs", "2"};
  folder.call("run", "run", sets);
  folder.call("sweep", "sweep", sets + Sets{"--vary", "seed=1,2"});
  const std::string colour = output::policy_colour(1);
  CHECK_THAT(folder.read("run/report.html"), ContainsSubstring(colour + "\"></i>vanilla"));
  for (const std::string plot : {"run/plots/progress.gp", "sweep/plots/sweep-goodput.gp"}) {
    const std::string script = folder.read(plot);
    CHECK(script.substr(script.rfind("linecolor '", script.find("title 'vanilla'")) + 11, 7) == colour);
  }
}

TEST_CASE("The progress plot counts a step of a smaller batch for less", "[report]") {
  // With two replicas, a step takes 12 s plus an all-reduce. After the failure, one replica continues with
  // half the batch.
  const StudyFolder folder("events: [{at: 1000s, fail: [1]}, {at: 2000s, join: [1]}]\n");
  const Reply reply = folder.call(
      "run", "out",
      {"--json", "--set", "layout={dp: 2}", "--set", "cluster.nodes=2", "--set", "policies=[torchft]"});
  REQUIRE(reply.status == 0);
  const double step = Json::parse(reply.out)["reference_step_s"];
  // Find the last vertex of the line before the job grows back, which happens at the end of a step.
  double steps = 0;
  for (const std::string& line : split_at(folder.read("out/plots/progress.tsv"), '\n')) {
    const std::vector<std::string> cells = split_at(line, '\t');
    if (!line.starts_with('#') && cells.size() == 3 && 60 * std::stod(cells[0]) < 2013)
      steps = std::stod(cells[1]);
  }
  CHECK(steps == Approx(1000 / step + 0.5 * 1000 / 12).margin(1.5));
}

TEST_CASE("Plots come as PNG or PDF on request", "[report]") {
  const StudyFolder folder;
  folder.call("sweep", "out", {"--vary", "seed=1,2", "--plot-format", "png"});
  CHECK(folder.read("out/plots/sweep-goodput.png").substr(1, 3) == "PNG");
  folder.call("sweep", "out", {"--vary", "seed=1,2", "--plot-format", "pdf"});
  CHECK(folder.read("out/plots/sweep-goodput.pdf").starts_with("%PDF"));
  CHECK_FALSE(folder.files("out").contains("plots/sweep-goodput.png"));
}

TEST_CASE("A long title gets a smaller font, and is then shortened without splitting a character",
          "[report]") {
  CHECK(output::plot_title("short: progress") == "'short: progress' font ',14'");
  const std::string line(80, 'n');
  CHECK_THAT(output::plot_title(line), ContainsSubstring(line) && !ContainsSubstring(",14'"));
  // The two-byte letters start at even offsets in one name and at odd offsets in the other.
  std::string name = GENERATE("", "x");
  for (int letter = 0; letter < 200; ++letter) name += "ü";
  const std::string title = output::plot_title(name + ": progress" + GENERATE("", "!"));
  CHECK_THAT(title,
             ContainsSubstring("ü…ü") && ContainsSubstring("ü: progress") && ContainsSubstring("font ',9'"));
  // The narrowest canvas, a heat map's, is 700 pixels wide.
  CHECK(output::text_width(split_at(title, '\'').at(1)) * 9 / 11 <= 700);
}

TEST_CASE("Names and values are escaped in the report, the CSV, file names and gnuplot", "[report]") {
  const StudyFolder folder;
  const Sets names{
      "--runs",
      "2",
      "--set",
      "name='</title><script>`touch ran`'",
      "--set",
      R"(policies=[{name: "<script>", like: vanilla}, {name: "=1+1"}, {name: "../x"}, {name: "''`touch ran`'''"}, {name: "\"`touch ran`'; system('touch ran') #\\"}])"};
  const Sets values{"--vary", R"(name="'`touch ran`%s%n","@a\"`touch ran`")"};
  const Sets both{"--vary", "seed=1,2"};
  const Sets without_name{names[0], names[1], names[4], names[5]};
  for (const Reply& reply :
       {folder.call("run", "a/run", names), folder.call("sweep", "a/curves", without_name + values),
        folder.call("sweep", "a/maps", without_name + values + both)}) {
    CHECK(reply.status == 0);
    CHECK_THAT(reply.err, !ContainsSubstring("gnuplot"));
  }
  for (const auto& [name, text] : folder.files("a")) {
    CAPTURE(name);
    CHECK(name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_./") == std::string::npos);
    CHECK_FALSE(name.ends_with("/ran"));
    if (name.ends_with(".html") || name.ends_with(".svg")) CHECK(text.find("<script") == std::string::npos);
    if (name.ends_with(".csv"))
      CHECK_THAT(text, ContainsSubstring("'=1+1,") && !ContainsSubstring("\n=") && !ContainsSubstring(",=") &&
                           !ContainsSubstring("\n\"@"));
  }
  CHECK_THAT(folder.read("a/run/report.html"), ContainsSubstring("&#60;script&#62;"));
  CHECK_THAT(folder.read("a/curves/plots/sweep-goodput.svg"), ContainsSubstring("'`touch ran`%s%n"));
  CHECK_THAT(folder.read("a/curves/plots/sweep-goodput.svg"), ContainsSubstring("@a\"`touch ran`"));
  CHECK_THAT(output::gnuplot_string("]]>&#x"), !ContainsSubstring("]]>") && !ContainsSubstring("&#x"));
  CHECK(output::gnuplot_string("a\n!touch ran") == "'a !touch ran'");
}

}  // namespace elsim::test
