#include <nlohmann/json.hpp>

#include "support/console.hpp"
#include "support/scenarios.hpp"
#include "support/shared_data.hpp"

namespace elsim::test {
namespace {

scenario::Scenario from_config(const std::string& file, const Sets& sets = {}) {
  return scenario_from("{cluster: h100-8}", Sets{"model.hf_config=" + file} + sets);
}

}  // namespace

TEST_CASE("The publishers' config.json files give their exact parameter counts", "[import]") {
  const auto folder = shared_data("models");
  if (!folder) return;
  const auto [name, params] = GENERATE(table<std::string, double>({{"Llama-2-7B", 6'738'415'616},
                                                                   {"Llama-3.1-8B", 8'030'261'248},
                                                                   {"Llama-3.1-405B", 405'853'388'800},
                                                                   {"Mixtral-8x7B", 46'702'792'704},
                                                                   {"Qwen2.5-7B", 7'615'616'512},
                                                                   {"Qwen3-0.6B", 596'049'920},
                                                                   {"Qwen3-30B-A3B", 30'532'122'624},
                                                                   {"DeepSeek-V3", 671'026'404'352},
                                                                   {"Gemma-2-9B", 9'241'705'984},
                                                                   {"GPT-2", 124'439'808}}));
  const scenario::Scenario scenario = from_config(*folder + "/" + name + ".json");
  CHECK(scenario.job.workload.model->params() == params);
  CHECK(scenario.notes.empty());
}

TEST_CASE("Mistral 7B and Pythia 6.9B, a GPT-NeoX, have their published counts", "[import]") {
  const Scratch scratch;
  const auto [config, params] = GENERATE(table<std::string, double>(
      {{R"({"model_type": "mistral", "hidden_size": 4096, "intermediate_size": 14336, "num_attention_heads": 32,
            "num_hidden_layers": 32, "num_key_value_heads": 8, "sliding_window": 4096, "vocab_size": 32000})",
        7'241'732'096},
       {R"({"model_type": "gpt_neox", "hidden_size": 4096, "intermediate_size": 16384, "num_attention_heads": 32,
            "num_hidden_layers": 32, "max_position_embeddings": 2048, "vocab_size": 50432})",
        6'857'302'016}}));
  CHECK(from_config(scratch.write("config.json", config)).job.workload.model->params() == params);
}

TEST_CASE("An unknown architecture is read from its common keys, with a warning", "[import]") {
  const Scratch scratch;
  const std::string file =
      scratch.write("config.json", R"({"model_type": "novel", "hidden_act": "silu", "hidden_size": 4096,
      "intermediate_size": 11008, "num_attention_heads": 32, "num_hidden_layers": 32, "vocab_size": 32000})");
  CHECK(from_config(file).job.workload.model->params() == 6'738'415'616);
  CHECK_THAT(from_config(file).notes.at(0), ContainsSubstring("'novel' is unknown"));
  CHECK(from_config(file, {"model.layers=2"}).job.workload.model->layers() == 2);
}

TEST_CASE("The configs of today's families have the parameters that transformers builds", "[import]") {
  const std::optional<std::string> index = shared_data("models/index.json");
  if (!index) return;
  for (const nlohmann::json& entry : nlohmann::json::parse(read_file(*index))) {
    const std::string file = entry["file"];
    const scenario::Scenario scenario = from_config(shared_data("models/" + file).value());
    const Model& model = *scenario.job.workload.model;
    CAPTURE(file);
    CHECK(model.params() == Approx(entry["params"].get<double>()).epsilon(1e-4));
    if (!entry["active_params"].is_null())
      CHECK(model.active_params() == Approx(entry["active_params"].get<double>()).epsilon(1e-3));
    CHECK(scenario.notes.empty());
  }
}

TEST_CASE("A key that may change the size is refused by name, and a harmless one is not", "[import]") {
  const auto [more, refused] = GENERATE(table<std::string, std::string>(
      {{R"("model_type": "llama", "num_memory_slots": 64)", "num_memory_slots"},
       {R"("model_type": "llama", "layer_types": ["rwkv", "rwkv"])", "layer_types"},
       {R"("model_type": "novel", "wings": 2)", "wings"},
       {R"("model_type": "llama", "wings": 2, "num_memory_slots": 0, "rope_theta": 1e4)", ""}}));
  const Scratch scratch;
  const std::string file =
      scratch.write("config.json", R"({"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 8,
      "num_hidden_layers": 2, "vocab_size": 100, )" +
                                       more + "}");
  if (refused.empty()) {
    CHECK(from_config(file).notes.empty());
  } else {
    CHECK_THROWS_WITH(from_config(file), ContainsSubstring("config.json:2: " + refused));
  }
}

TEST_CASE("A config that is missing or lacks a key is named in the error", "[import]") {
  const Scratch scratch;
  CHECK_THROWS_WITH(from_config(scratch / "none.json"),
                    ContainsSubstring("model.hf_config: there is no file"));
  CHECK_THROWS_WITH(from_config(scratch.write("config.json", R"({"model_type": "llama"})")),
                    ContainsSubstring("config.json:1: num_hidden_layers: missing"));
  CHECK_THROWS_WITH(
      from_config(scratch.write("config.json",
                                R"({"model_type": "qwen3_moe", "num_experts": 8, "num_experts_per_tok": 2,
          "num_hidden_layers": 2, "hidden_size": 64, "num_attention_heads": 8, "vocab_size": 100})")),
      ContainsSubstring("moe_intermediate_size: missing"));
}

}  // namespace elsim::test
