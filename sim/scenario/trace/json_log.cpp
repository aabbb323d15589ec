#include <array>

#include <nlohmann/json.hpp>

#include "sim/scenario/trace/trace_log.hpp"

namespace elsim::scenario {
namespace {

constexpr Seconds json_time_unit{86400};
constexpr const char* json_shape = "expected a list of objects with node_id, event_time and event_type";

/// A streaming parser for InfiniteHBD's JSON trace format. It holds only one JSON event in memory at a time.
class EventReader final : public nlohmann::json_sax<nlohmann::json> {
 public:
  EventReader(TextFile& file, TraceClock& clock, TraceLog& log) : file_(&file), clock_(&clock), log_(&log) {}

  bool null() override { return value(""); }
  bool boolean(bool /*value*/) override { return value(""); }
  bool number_integer(number_integer_t number) override { return value(std::to_string(number)); }
  bool number_unsigned(number_unsigned_t number) override { return value(std::to_string(number)); }
  bool number_float(number_float_t /*number*/, const string_t& text) override { return value(text); }
  bool string(string_t& text) override { return value(text); }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool start_array(std::size_t /*size*/) override { return open(depth_ != 1); }
  bool end_array() override {
    --depth_;
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    if (depth_ == 1) {
      file_->begin_record();
      fields_ = {};
    }
    return open(depth_ != 0);
  }
  bool key(string_t& name) override {
    if (depth_ != 2) return true;
    field_ = std::ranges::find(keys, name) - keys.begin();
    if (field_ < keys.size() && fields_[field_]) throw BadEntry("{}: given twice; keep one", name);
    return true;
  }
  bool end_object() override {
    if (--depth_ == 1) log_->add_event(clock_->read(field(1), json_time_unit), field(0), field(2));
    return true;
  }

  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const std::string_view what = error.what();
    const std::string_view cause =
        what.substr(what.find(what.find(" - ") == std::string_view::npos ? "] " : "- ") + 2);
    throw BadEntry("not valid JSON: {}",
                   cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 100)));
  }

 private:
  static constexpr std::array<std::string_view, 3> keys{"node_id", "event_time", "event_type"};

  bool open(bool expected) {
    if (!expected) throw BadEntry(json_shape);
    if (++depth_ > deepest_nesting) throw BadEntry("nested more than {} deep", deepest_nesting);
    return true;
  }
  bool value(const std::string& text) {
    if (depth_ < 2) throw BadEntry(json_shape);
    if (depth_ == 2 && field_ < keys.size()) fields_[field_] = text;
    return true;
  }
  const std::string& field(std::size_t index) const {
    const std::optional<std::string>& text = fields_[index];
    if (!text || text->empty()) throw BadEntry("the event that ends here has no {}", keys[index]);
    return *text;
  }

  TextFile* file_;
  TraceClock* clock_;
  TraceLog* log_;
  int depth_ = 0;
  std::size_t field_ = 0;
  std::array<std::optional<std::string>, keys.size()> fields_;
};

}  // namespace

TraceLog read_json_log(TextFile& file, TraceClock& clock) {
  TraceLog log;
  log.format = TraceFormat::json;
  EventReader reader(file, clock, log);
  file.begin_record();
  try {
    nlohmann::json::sax_parse(std::istreambuf_iterator<char>(&file), std::istreambuf_iterator<char>(),
                              &reader, nlohmann::json::input_format_t::json, true, true);
  } catch (const BadEntry& error) {
    fail_at(file.origin(), "{}", error.what());
  }
  return log;
}

}  // namespace elsim::scenario
