// Implements `format_table` (see translation.hpp). It is compiled apart, so that a change to a table builds
// quickly.

#include <array>

#include "format_files.hpp"
#include "sim/scenario/import/translation.hpp"

namespace elsim::scenario {

const Node& format_table(FileFormat format) {
  static const std::array texts{embedded::hugging_face, embedded::megatron, embedded::torchtitan,
                                embedded::deepspeed,    embedded::nemo,     embedded::neox};
  static std::map<FileFormat, Node> tables;
  const auto [table, added] = tables.try_emplace(format);
  if (added) table->second = parse_yaml(texts.at(static_cast<std::size_t>(format)), "presets/formats");
  return table->second;
}

}  // namespace elsim::scenario
