#pragma once

#include "study/support.hpp"

namespace elsim::test {

/// Returns what a command prints with --json for a scenario in tests/fixtures/verdicts.
inline Json answer_to(const std::string& command, const std::string& name, const Sets& more = {}) {
  Sets words = Sets{command, source_file("tests/fixtures/verdicts/" + name + ".yaml"), "--json"} + more;
  if (command == "run" || command == "reconfig") words.emplace_back("--no-files");
  const Reply reply = elsim(words);
  INFO(reply.err);
  REQUIRE(reply.status == 0);
  return Json::parse(reply.out);
}

inline Json first_policy_of(const std::string& name, const Sets& more = {}) {
  return answer_to("run", name, more).at("policies").at(0);
}

}  // namespace elsim::test
