#include "support/scenarios.hpp"

namespace elsim::test {

const char* const plain_yaml = R"(model:
  layers: 4
  per_layer: {forward: 1s, backward: 2s, params: 1e9, output: 0B}
cluster:
  gpu: {memory: 100TB, tflops: 1000, memory_bandwidth: 1TB/s}
  nodes: 4
  gpus_per_node: 1
  intra_node: {bandwidth: 500GB/s, latency: 0s, efficiency: 1}
  inter_node: {bandwidth: 50GB/s, latency: 0s, efficiency: 1}
  host: {memory: 100TB, memory_bandwidth: 1e6PB/s, pcie: 1e6PB/s}
  storage: {write: 1GB/s, read: 2GB/s}
training: {seq_len: 1000, global_batch: 2, overlap: {dp: false, tp: false}}
layout: {pp: 4}
until: {time: 1h}
recovery: {detect: 0s, regroup: 0s, restart: 0s}
policies:
  - {name: p, checkpoint: {every: never}, on_failure: wait}
)";

Sets operator+(Sets some, const Sets& more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

scenario::Scenario scenario_from(const std::string& yaml, const Sets& sets) {
  std::vector<scenario::Override> overrides;
  for (const std::string& set : sets) overrides.push_back({set, "--set " + set});
  return scenario::read_scenario(scenario::parse_yaml(yaml, "test.yaml"), "test", overrides);
}

scenario::Scenario plain(const Sets& sets) { return scenario_from(plain_yaml, sets); }

Step step_of(const scenario::Scenario& scenario, Fidelity fidelity) {
  planner::StepCache step_cache(scenario.job, fidelity);
  const inspect::MemoryReport memory = inspect::report_memory(step_cache, &scenario.policies.front());
  return {inspect::report_step(step_cache, memory),
          memory.layout(),
          memory.stages,
          memory.shortage,
          memory.remedies,
          memory.replication.send_every};
}

job::Outcome run_of(const scenario::Scenario& scenario, Fidelity fidelity) {
  return run_study(scenario, fidelity).policies.front().runs.at(0);
}

}  // namespace elsim::test
