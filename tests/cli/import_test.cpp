// Tests `elsim import`. The expected values in tests/fixtures/launch/index.json follow from each tool's own
// rules.

#include <cstdlib>

#include "study/support.hpp"

namespace elsim::test {
namespace {

std::string launch_fixture(const std::string& name) { return source_file("tests/fixtures/launch/" + name); }

/// Imports the file, and returns what `elsim step` says of the printed scenario.
Json imported_step(const Sets& arguments) {
  const Scratch scratch;
  const Reply draft = elsim(Sets{"import"} + arguments);
  INFO(draft.err << draft.out);
  REQUIRE(draft.status == 0);
  const Reply step = elsim({"step", scratch.write("job.yaml", draft.out), "--json"});
  REQUIRE(step.status == 0);
  return Json::parse(step.out);
}

/// Imports a script that ends by starting a small model with the options in $MORE.
Reply import_script(const std::string& start) {
  const Scratch scratch;
  scratch.write("sizes.sh", "MORE='--num-layers 7'\n");
  return elsim({"import", "--json", "--nodes", "1", scratch.write("job.sh", start + R"(
srun bash -c "python pretrain_gpt.py --hidden-size 64 --num-attention-heads 8 --seq-length 8 --vocab-size 128 \
  --micro-batch-size 1 --bf16 $MORE" > log 2>&1)")});
}

}  // namespace

TEST_CASE("Each format's launch file gives its model, batch, precision and layout", "[import]") {
  for (const Json& entry : Json::parse(read_file(launch_fixture("index.json")))) {
    CAPTURE(entry["file"]);
    Sets arguments{launch_fixture(entry["file"]), "--nodes", std::to_string(entry["gpus"].get<int>() / 8)};
    const Json given = entry.value("given", Json::object());
    const Json variables = given.value("env", Json::object());
    if (given.contains("training.seq_len"))
      arguments = arguments + Sets{"--model", entry["model"], "--set", "training.seq_len=2048"};
    for (const auto& [name, value] : variables.items())
      setenv(name.c_str(), value.get<std::string>().c_str(), 1);
    const Json step = imported_step(arguments);
    for (const auto& [name, value] : variables.items()) unsetenv(name.c_str());
    Json found{{"params", step["params"]}};
    for (const char* section : {"model", "training", "layout"}) {
      if (step["scenario"][section].is_object()) found.update(step["scenario"][section]);
    }
    for (const auto& [key, value] : entry["expect"].items()) CHECK(Json{key, found[key]} == Json{key, value});
  }
}

TEST_CASE("The arguments that Megatron logs give the job and its size", "[import]") {
  const Json step = imported_step({launch_fixture("megatron.log")});
  CHECK(step["params"] == 6'738'415'616);
  CHECK(step["scenario"]["layout"]["dp"] == 4);
  CHECK(step["scenario"]["layout"]["recompute"] == Json{"norms", "mlp"});
}

TEST_CASE("Variables that are not set are all named", "[import]") {
  CHECK_THAT(elsim({"import", launch_fixture("model_args_moe.yaml"), "--nodes", "4"}).err,
             ContainsSubstring("${TP}") && ContainsSubstring("${PP}") && ContainsSubstring("${EP}") &&
                 ContainsSubstring("${MBS}") && !ContainsSubstring("LOAD_PATH"));
}

TEST_CASE("A script's variables, branches and functions are followed as bash follows them", "[import]") {
  const std::string start = GENERATE(
      "N=3; MORE=\"--num-layers $((N * 2 + 1))\"", "MORE=--num-layers=${ELSIM_UNSET:-7}",
      "S=b\ncase $S in\n a) L=1 ;;\n b|c) L=7 ;;\n *) exit 1 ;;\nesac\nMORE=\"--num-layers $L\"",
      "[ 2 -gt 3 ] && L=1 || L=7; MORE=\"--num-layers $L\"", "size() { MORE=\"--num-layers $1\"; }\nsize 7",
      "A=(1 7 9); MORE=\"--num-layers ${A[1]}\"", "source \"$(dirname \"$0\")/sizes.sh\"",
      "cat <<END > notes\nit's --num-layers 2\nEND\nMORE='--num-layers 7' # it's 7",
      "MORE='--num-layers 7'\nif [ -d saved ]; then MORE=\"$MORE --load saved\"; fi",
      "MORE=\"--num-layers 1 --save $(date) --num-layers 7\"");
  const Reply reply = import_script(start);
  INFO(start << '\n' << reply.err);
  REQUIRE(reply.status == 0);
  CHECK(Json::parse(reply.out)["scenario"]["model"]["layers"] == 7);
}

TEST_CASE("Where a script cannot be followed, the error names the line and asks for the log", "[import]") {
  const std::string start = GENERATE(
      "\nMORE=\"--num-layers $(wc -l < layers)\"", "\nMORE=\"--num-layers $ELSIM_UNSET\"",
      "L=2\nif [ -f big ]; then L=4; fi\nMORE=\"--num-layers $L\"",
      "\nfor L in 2 4; do MORE=\"--num-layers $L\"; done",
      "MORE='--num-layers 2'\nif grep -q x y; then MORE=\"$MORE --swiglu\"; fi", "\n[ -n \"$1\" ] || exit 1",
      "\nsource missing.sh\nMORE=\"--num-layers 2 $EXTRA_ARGS\"", "\nf() { f; }; f");
  const Reply reply = import_script(start);
  INFO(start);
  CHECK(reply.status == 2);
  CHECK_THAT(reply.err, ContainsSubstring("job.sh:2") && ContainsSubstring("import the job's log"));
}

TEST_CASE("A list of data files may come from a command, but further options may not", "[import]") {
  CHECK(import_script("MORE=\"--num-layers 2 --data-path $(cat blend.txt)\"").status == 0);
  CHECK(import_script("MORE=\"--num-layers 2 --swiglu $(cat more.txt)\"").status == 2);
}

TEST_CASE("A script is never run", "[import]") {
  const Scratch scratch;
  const std::string touch = "touch " + scratch / "ran";
  CHECK(import_script(touch + "\nX=$(" + touch + ")\nY=`" + touch + "`\nMORE='--num-layers 2'").status == 0);
  CHECK_FALSE(std::filesystem::exists(scratch / "ran"));
}

TEST_CASE("A GPT-NeoX file is not misread as Megatron's", "[import]") {
  CHECK_THROWS_WITH(
      scenario_from("{cluster: h100-64}", {"model.megatron_config=" + launch_fixture("neox_dashes.yml")}),
      ContainsSubstring("is for GPT-NeoX") && ContainsSubstring("elsim import"));
}

}  // namespace elsim::test
