// `elsim import` prints a scenario for a launch file.

#include "analysis/launch/draft.hpp"
#include "cli/commands.hpp"
#include "sim/scenario/sections.hpp"

namespace elsim::cli {
namespace {

void import_launch_file(const Arguments& arguments, const Console& console) {
  const std::optional<std::string> file = arguments.file();
  if (!file) throw InputError("import takes one launch file; see 'elsim import --help'");
  const auto count = [&](const char* flag, int most) {
    return arguments.has(flag) ? std::optional(arguments.typed(flag).count(most)) : std::nullopt;
  };
  const launch::Draft draft = launch::draft_scenario({*file, arguments.value("model"), arguments.value("gpu"),
                                                      count("nodes", scenario::most_gpus),
                                                      count("gpus-per-node", 256), arguments.overrides()});
  for (const std::string& note : draft.notes) console.warn(note);
  console.out << (arguments.has("json") ? draft_json(draft) : draft_yaml(draft));
}

}  // namespace

const Command import_command{
    "import",
    "FILE",
    "Print a scenario for a launch file of Megatron, torchtitan, DeepSpeed, NeMo or GPT-NeoX",
    "elsim import train.sh --nodes 16 --gpu h200-141gb > job.yaml",
    {{"model", "MODEL", "a preset or a Hugging Face config.json, in place of the file's model"},
     {"nodes", "N", "the job's nodes (default: those that the file names)"},
     {"gpus-per-node", "G", "the GPUs in a node (default: those that the file names, or 8)"},
     {"gpu", "NAME", "the GPU preset (default: h100-80gb)"},
     set_flag},
    import_launch_file};

}  // namespace elsim::cli
