// `elsim list` prints the presets.

#include "analysis/list/preset_list.hpp"
#include "cli/commands.hpp"

namespace elsim::cli {
namespace {

void list(const Arguments& arguments, const Console& console) {
  console.out << (arguments.has("json") ? list::presets_json() : list::preset_tables());
}

}  // namespace

const Command list_command{"list",       "", "List the presets: models, GPUs, clusters and policies",
                           "elsim list", {}, list};

}  // namespace elsim::cli
