// Implements `read_megatron_log` (see launch_file.hpp). Megatron prints each argument as `name ...... value`,
// and a launcher may put a rank or a time before that.

#include <boost/algorithm/string/trim.hpp>

#include "sim/scenario/import/launch_file.hpp"

namespace elsim::scenario {
namespace {

// Only the start of a log is searched, however long the log is.
constexpr std::size_t most_searched_bytes = 16'000'000;
constexpr std::int64_t most_log_megabytes = 1'000'000;
constexpr std::size_t most_arguments = 5000;

void read_argument(const std::string& line, const std::string& origin, Node& options) {
  const std::size_t dots = line.find(" .");
  const std::size_t end = line.find_first_not_of('.', dots + 1);
  if (dots == std::string::npos || dots == 0 || end == std::string::npos || line[end] != ' ') return;
  const std::size_t start = line.find_last_of(" \t:]", dots - 1) + 1;
  const std::string name = line.substr(start, dots - start);
  std::string text = boost::trim_copy(line.substr(end));
  // An enumeration is printed with the name of its type.
  if (text.starts_with("AttnBackend.") || text.starts_with("ModelType.")) text.erase(0, text.find('.') + 1);
  if (text == "None" || text == "[]" || options.find(name) != nullptr) return;
  if (options.children.size() == most_arguments) fail_at(origin, "more than {} arguments", most_arguments);
  options.set(name, {.kind = Node::Kind::scalar, .text = text, .origin = origin});
}

}  // namespace

std::optional<LaunchFile> read_megatron_log(const std::filesystem::path& file) {
  TextFile text(file, most_log_megabytes);
  Node options{.kind = Node::Kind::map, .origin = file};
  std::size_t bytes = 0;
  bool has_ended = false;
  std::string line;
  for (int number = 1; bytes < most_searched_bytes && text.read_line(line); ++number) {
    bytes += line.size() + 1;
    const std::string origin = fmt::format("{}:{}", file.string(), number);
    has_ended = has_ended || line.find("end of arguments") != std::string::npos;
    if (!has_ended) read_argument(line, origin, options);
    // The tokenizer is loaded after the arguments are printed.
    const std::string label = "dummy tokens (new size: ";
    if (const std::size_t at = line.find(label); has_ended && at != std::string::npos) {
      const std::string size = line.substr(at + label.size());
      options.set("padded_vocab_size",
                  {.kind = Node::Kind::scalar, .text = size.substr(0, size.find(')')), .origin = origin});
      break;
    }
  }
  if (options.find("hidden_size") == nullptr) return std::nullopt;
  options.set("Complete", {.kind = Node::Kind::scalar, .text = "true"});
  return LaunchFile{.options = options};
}

}  // namespace elsim::scenario
