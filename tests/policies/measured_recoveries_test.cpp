// Tests the software stacks against the measurements that they were fitted to.

#include "analysis/validate/validation.hpp"
#include "study/support.hpp"
#include "support/shared_data.hpp"

namespace elsim::test {

TEST_CASE("The measured recoveries are met within a median factor of 1.4", "[measured]") {
  const validate::RecoveryValidation validation = validate::validate_recoveries();
  CHECK(validation.all.count == 91);
  CHECK(validation.all.median <= 1.4);
}

TEST_CASE("The commands give the times that validate reports for the same recoveries", "[measured]") {
  const std::optional<std::string> folder = shared_data("measured/recovery");
  if (!folder) return;
  const std::vector<validate::MeasuredRecovery> rows = validate::measured_recoveries();
  for (const Json& each : Json::parse(read_file(*folder + "/cases.json"))) {
    const auto row = std::ranges::find(rows, each["id"].get<std::string>(), &validate::MeasuredRecovery::id);
    REQUIRE(row != rows.end());
    if (row->nodes > 128) continue;  // the largest jobs would take half a minute
    Sets words = each["args"].get<Sets>() + Sets{"--json"};
    words[1] = *folder + '/' + words[1];
    const Json answer = Json::parse(elsim(words).out);
    double seconds = 0;
    for (std::string key : each["sum_of"]) {
      std::ranges::replace(key, '.', '/');
      seconds += answer.at(Json::json_pointer('/' + key)).get<double>();
    }
    CAPTURE(row->id);
    CHECK(seconds == Approx(validate::predict(*row).value).epsilon(0.01));
  }
}

}  // namespace elsim::test
