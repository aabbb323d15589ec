#include "sim/scenario/read_recovery.hpp"

#include "sim/scenario/presets.hpp"

namespace elsim::scenario {
namespace {

constexpr std::size_t most_rungs = 16;

const Choices<std::optional<policy::Rung>> standby_words{
    {"hot", std::nullopt}, {"warm", policy::Rung::respawn}, {"cold", policy::Rung::restart}};

Format stack_format() {
  const Format time{
      {"fixed", Format::time, unset, "The part of the time that is the same for any job."},
      {"per_doubling", Format::time, unset,
       "The part that is added each time that the job's nodes double, from one on."},
      {"per_gpu", Format::time, unset, "The part that is added for each of the job's GPUs."},
      {"spread", Format::number, unset,
       "The typical factor between this figure and its measurements. Only `uncertain` uses it."},
      {"factor", Format::number, unset, "A factor on the part's times, by which its rate is divided."}};
  Format operation = time;
  operation.keys.push_back({"rate", Format::bandwidth, derived("no limit"), "The top rate."});
  Format names = preset_names(Presets::stacks);
  const Format map{
      {"like", names, required, "The stack that the other keys change."},
      {"uncertain", Format::boolean, unset,
       "Whether each part's `factor` is [drawn](studies.md#uncertain-inputs) from within its spread."},
      {"scheduler", time, unset, "The time to get the job's nodes from the scheduler again."},
      {"process_start", time, unset, "The time to end the old processes and start new ones."},
      {"communicators", time, unset, "The time to build the communicators."},
      {"warm_up", time, unset, "The time until new processes train at full speed."},
      {"snapshot", operation, unset, "A copy between a GPU and its host. The rate is per GPU."},
      {"save", operation, unset, "A write to storage, whose rate per GPU also holds for disks."},
      {"load", operation, unset, "A read from storage, whose rate per GPU also holds for disks."},
      {"move", operation, unset, "A transfer between nodes. The rate is per receiving node."}};
  names.words.emplace(names.words.begin(), "none", "");
  return either(names, map);
}

double read_factor(const Value& part) { return part["factor"] ? part["factor"].number(1e-3, 1e3) : 1; }

policy::SizedTime read_sized_time(const Value& part) {
  const double factor = read_factor(part);
  const auto time = [&](const char* key) { return part[key] ? part[key].time() * factor : Seconds{}; };
  if (part["spread"]) part["spread"].number(1, 1e6);
  return {time("fixed"), time("per_doubling"), time("per_gpu")};
}

policy::Stack read_parts(const Value& stack) {
  const auto operation = [&](const char* key) {
    const Value part = stack[key];
    return policy::Stack::Operation{
        read_sized_time(part),
        part["rate"] ? part["rate"].bandwidth() / read_factor(part.unrecorded()) : Bandwidth{}};
  };
  return {read_sized_time(stack["scheduler"]),
          read_sized_time(stack["process_start"]),
          read_sized_time(stack["communicators"]),
          read_sized_time(stack["warm_up"]),
          operation("snapshot"),
          operation("save"),
          operation("load"),
          operation("move")};
}

/// The resolved scenario gets the stack's name and the keys that change it, and not the preset's own figures.
std::optional<policy::Stack> read_stack(const Value& value) {
  if (value.node().is_map()) {
    preset(Presets::stacks, value["like"]);
    if (value["uncertain"]) value["uncertain"].boolean();
    read_parts(value);
  } else if (value.word(words_of(stack_format().words)) == 0) {
    return std::nullopt;
  }
  return read_parts(with_preset(Presets::stacks, value.unrecorded()));
}

policy::LadderStep read_rung(const Value& item) {
  if (!item.node().is_map()) return {item.choice(rung_words)};
  if (item.node().children.size() != 1) item.fail("expected one rung and its chance, such as {regroup: 80%}");
  const std::string& word = item.node().children.front().key;
  return {std::ranges::find(rung_words, word, &Choices<policy::Rung>::value_type::first)->second,
          item[word].chance()};
}

std::vector<policy::LadderStep> read_ladder(const Value& list) {
  std::vector<policy::LadderStep> ladder;
  const std::vector<Value> items = list.items();
  if (items.size() > most_rungs) list.fail("has more than {} rungs, which is the most", most_rungs);
  for (const Value& item : items) {
    const policy::LadderStep step = read_rung(item);
    if (!ladder.empty() && step.rung < ladder.back().rung)
      item.fail(
          "comes after a rung that has already ended the processes; list regroup, respawn and restart in "
          "that order");
    ladder.push_back(step);
  }
  if (!ladder.empty() && ladder.back().chance < 1)
    items.back().fail("the last rung must always work; add one after it, as in [{regroup: 80%}, respawn]");
  return ladder;
}

}  // namespace

Key recovery_key(bool of_policy) {
  Format chances;
  for (const auto& [word, rung] : rung_words)
    chances.keys.push_back(
        {word, Format::number, unset, "The chance that this rung works after a fault, such as `80%`."});
  const auto unless_stack = [](const char* time) {
    return Default(time, fmt::format("`{}`, or the stack's", time));
  };
  constexpr Affects same = Affects::inherited;
  return {
      "recovery",
      {{"detect", Format::time, "30s", "The time until a failure or a crash is noticed."},
       {"hang_timeout", Format::time, "10min", "The time until a hang is noticed.", same, true},
       {"link_timeout", Format::time, "30s",
        "The time for which a link must be down before its node counts as failed.", same, true},
       {"regroup", Format::time, unless_stack("15s"),
        "The time for living processes to build new communicators."},
       {"respawn", Format::time, unless_stack("1min"), "The time to start new processes on the same nodes.",
        same, true},
       {"restart", Format::time, unless_stack("5min"),
        "The time to start the job again through the scheduler."},
       {"ladder", list(either(words(rung_words), chances)), off,
        "The [rungs](recovery.md#the-restart-ladder) to try in order, such as `[{regroup: 80%}, respawn]`."},
       {"standby", words(standby_words), "hot",
        "A spare is ready at once if it is hot, after the time of `respawn` if it is warm, and after that of "
        "`restart` if it is cold.",
        same, true},
       {"stack", stack_format(), "none",
        "The [software](recovery.md#software-stacks) whose overheads apply, as a word or a map.",
        of_policy ? Affects::copies : same, true}},
      unset,
      "How the job [notices a fault and comes back](recovery.md). A policy may override each of the "
      "scenario's keys.",
      of_policy ? same : Affects::nothing};  // each policy reads the scenario's values again as its own
}

policy::RecoverySpec read_recovery(const Value& section) {
  policy::RecoverySpec spec{section["detect"].time(), section["hang_timeout"].time(),
                            section["link_timeout"].time()};
  const std::optional<policy::Stack> stack = read_stack(section["stack"]);
  for (const auto& [word, rung] : rung_words) {
    if (section[word] || !stack) spec.stated[static_cast<std::size_t>(rung)] = section[word].time();
  }
  spec.stack = stack.value_or(policy::Stack{});
  spec.ladder = read_ladder(section["ladder"]);
  spec.standby = section["standby"].choice(standby_words);
  return spec;
}

}  // namespace elsim::scenario
