#include "sim/scenario/csv_reader.hpp"
#include "sim/scenario/import/imports.hpp"
#include "support/console.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

}  // namespace

TEST_CASE("Characters and line ends that span two read buffers are decoded correctly", "[files]") {
  const Scratch scratch;
  // The line has five UTF-16 code units, so that buffer boundaries fall at every position within it.
  const std::string line("\xE9\x00\x3D\xD8\x00\xDE\r\0\n\0", 10);
  CHECK((scenario::read_text(scratch.write("a", "\xFF\xFE" + repeated(line, 40'000))) ==
         repeated("\u00E9\U0001F600\n", 40'000)));
  CHECK_THROWS_WITH(scenario::read_text(scratch.write("b", "\xFF\xFEx")),
                    ContainsSubstring("begins as UTF-16"));
  CHECK_THROWS_WITH(scenario::read_text(scratch.write("c", std::string(4'000'001, ' '))),
                    ContainsSubstring("larger than 4 MB"));
}

TEST_CASE("A value that is left empty is refused, and null gives the default", "[files]") {
  const std::string start = "model: llama-2-7b # \u00E9\ncluster: {nodes: 1}\n";
  const auto [rest, message] = GENERATE(table<std::string, std::string>({
      {"seed:\nruns: 2", "test.yaml:3: seed: has no value"},
      {"seed:", "test.yaml:3: seed: has no value"},
      {"training:\n  seq_len: # to do\n  global_batch: null", "test.yaml:4: training.seq_len: has no value"},
      {"layout: {tp: 2, pp}", "layout.pp: has no value"},
      {"policies: [{like: double, grow: }]", "grow: has no value"},
      {"training: {global_batch: 1,024}", "a comma ends a value"},
      {"training:\n  global_batch: 1,024", "a comma could mark decimals or thousands"},
  }));
  CHECK_THROWS_WITH(scenario_from(start + rest), ContainsSubstring(message));
  CHECK(scenario_from(start + "runs: null\nseed: ~\nuntil: {time: 1h, steps: null}").runs == 1);
  CHECK(scenario_from(start + "runs: 3", {"runs=null"}).runs == 1);
  CHECK_THROWS_WITH(scenario_from(start, {"runs="}), ContainsSubstring("--set runs=: runs: has no value"));
}

TEST_CASE("A unit that could mean bits or bytes is refused with that explanation", "[files]") {
  CHECK_THROWS_WITH(plain({"cluster.host.memory=80gb"}), ContainsSubstring("GB is bytes and Gb is bits"));
  CHECK_THROWS_WITH(plain({"cluster.storage.read=2gb/s"}), ContainsSubstring("GB is bytes and Gb is bits"));
}

TEST_CASE("Words and units of time are read in any letter case", "[files]") {
  const Training training =
      plain({"training.precision=FP16", "training.optimizer=Muon"}).job.workload.training;
  CHECK(training.precision == Precision::fp16);
  CHECK(training.optimizer.orthogonalizes);
  CHECK(plain({"until.time=1H 30Min"}).job.until.time == std::chrono::minutes(90));
  CHECK_THROWS_WITH(plain({"until.time=3M"}), ContainsSubstring("expected a time"));
}

TEST_CASE("A config may escape any character, but may not give one option in two spellings", "[files]") {
  const Scratch scratch;
  const scenario::Node config =
      scenario::load_json(scratch.write("config.json", R"({"name": "\ud83d\ude00 \u00e9"})"));
  CHECK(scenario::Value(config)["name"].text() == "\U0001F600 \u00E9");
  const std::string file = scratch.write("pretrain.yaml", "num_layers: 2\n--num-layers: 4\n");
  CHECK_THROWS_WITH(plain({"model={megatron_config: " + file + "}"}),
                    ContainsSubstring("pretrain.yaml:2: num_layers: given twice"));
}

TEST_CASE("YAML that would expand beyond the limits is refused", "[files]") {
  const std::string long_text = "[&a " + std::string(100'000, 'x') + repeated(", *a", 1000) + "]";
  CHECK_THROWS_WITH(scenario::parse_yaml(long_text, "y"), ContainsSubstring("with aliases expanded"));
  const std::string many = "[&a [" + repeated("1, ", 1000) + "]" + repeated(", *a", 1000) + "]";
  CHECK_THROWS_WITH(scenario::parse_yaml(many, "y"), ContainsSubstring("with aliases expanded"));
  CHECK_THROWS_WITH(scenario::parse_yaml(repeated("[", 10'000), "y"),
                    ContainsSubstring("nested more than 32 deep"));
}

TEST_CASE("A table reads the same with a title, semicolons and decimal commas", "[files]") {
  const std::string text = GENERATE("op_name,time\nadd,120.569\n",
                                    "Profile, GPT; 2026\n\nTime;Op Name\r\n120,569;\"add\"\r\n;\r\n",
                                    "# note\n\top_name\ttime\n0\tadd\t120.569\n");
  const std::vector<scenario::Value> rows = scenario::parse_csv(text, "t", "op_name");
  REQUIRE(rows.size() == 1);
  CHECK(rows[0]["op_name"].text() == "add");
  CHECK(rows[0]["time"].number(0, 1e6) == 120.569);
}

TEST_CASE("Bytes that are not UTF-8 are kept, with or without a byte order mark", "[files]") {
  const Scratch scratch;
  const std::string mark = GENERATE(as<std::string>{}, "", "\xEF\xBB\xBF");
  CHECK(scenario::read_text(scratch.write("a", mark + "n\xE9\r\nn\xE8\r")) == "n\xE9\nn\xE8\n");
}

TEST_CASE("Line ends of every kind may be mixed, and may fall on the cut between two pieces", "[files]") {
  const Scratch scratch;
  // The line has seven bytes, so that the cuts fall at each place in it.
  CHECK((scenario::read_text(scratch.write("a", repeated("a\r\r\n\nb\r", 70'000))) ==
         repeated("a\n\n\nb\n", 70'000)));
}

TEST_CASE("UTF-16 with half a surrogate pair is refused, and so is UTF-32", "[files]") {
  using namespace std::string_literals;
  const Scratch scratch;
  const auto [bytes, message] = GENERATE(table<std::string, std::string>({
      {"\xFF\xFE\x3D\xD8x\0"s, "begins as UTF-16"},
      {"\xFE\xFF\0x\xD8\x3D"s, "begins as UTF-16"},
      {"\xFF\xFE\0\0x\0\0\0"s, "is not UTF-8 text"},
      {"x\0y\0"s, "is not UTF-8 text"},
  }));
  CHECK_THROWS_WITH(scenario::read_text(scratch.write("a", bytes)), ContainsSubstring(message));
}

}  // namespace elsim::test
