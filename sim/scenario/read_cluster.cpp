#include <algorithm>

#include <fmt/format.h>

#include "sim/scenario/presets.hpp"
#include "sim/scenario/quantities.hpp"
#include "sim/scenario/sections.hpp"

namespace elsim::scenario {
namespace {

constexpr int most_per_node = 256;
constexpr Seconds longest_latency{3600};
constexpr int preset_gpus_per_node = 8;

Value beneath(const Value& given, const Node& preset, const char* key) {
  return given[key].replaced(overlay(*preset.find(key), given[key].node()));
}

Gpu read_gpu(const Value& section, Calibration& calibration) {
  section.allow(
      {"generation", "memory", "tflops", "fp32_tflops", "fp8_tflops", "memory_bandwidth", "multiprocessors"});
  const Keys& generations = Calibration::generations();
  calibration.generation = generations[section["generation"].otherwise("unknown").word(generations)];
  Gpu gpu{section["memory"].bytes()};
  const double tflops = section["tflops"].number(1e-3, 1e9);
  gpu.flops = 1e12 * tflops;
  gpu.fp32_flops = 1e12 * section["fp32_tflops"].otherwise(fmt::format("{}", tflops / 2)).number(1e-4, 1e9);
  gpu.fp8_flops = 1e12 * section["fp8_tflops"].otherwise(fmt::format("{}", tflops * 2)).number(0, 2e9);
  gpu.memory_bandwidth = section["memory_bandwidth"].bandwidth();
  gpu.multiprocessors = section["multiprocessors"].otherwise("132").count(100'000);
  return gpu;
}

Interconnect read_links(const Value& section, double fitted_efficiency) {
  const Bandwidth bandwidth = section["bandwidth"].bandwidth();
  const Seconds latency = section["latency"].long_time();
  if (latency > longest_latency)
    section["latency"].fail("expected at most 1h; links take microseconds, such as 5us");
  return {bandwidth, latency,
          section["efficiency"].otherwise(fmt::format("{}", fitted_efficiency)).number(0.001, 1)};
}

/// A preset's NICs go with its GPUs, so a node of fewer GPUs has fewer. A stated bandwidth is one NIC.
Node usual_network(const Node& preset, const Value& given, int gpus_per_node) {
  Node network = *preset.find("inter_node");
  std::string& nics = network.find("nics")->text;
  std::string& bandwidth = network.find("bandwidth")->text;
  const int usual = std::stoi(nics);
  const int scaled = std::max(1, usual * gpus_per_node / preset_gpus_per_node);
  const Bandwidth each = parse_bandwidth(bandwidth).value_or(Bandwidth{}) / usual;
  bandwidth = fmt::format("{}Gbps", each.value * scaled * 8 / 1e9);
  nics = std::to_string(given["bandwidth"] ? 1 : scaled);
  return network;
}

Racks read_racks(const Value& section, int all_nodes) {
  if (!section) return {.nodes = all_nodes};
  section.allow({"nodes", "oversubscription", "nvlink", "repack"});
  Racks racks{section["nodes"].count(most_gpus), section["oversubscription"].otherwise("1").number(1, 1e6),
              section["nvlink"].otherwise("false").boolean()};
  racks.repack = section["repack"].otherwise(racks.nvlink ? "false" : "true").boolean();
  return racks;
}

}  // namespace

Cluster read_cluster(const Value& given, Calibration& calibration) {
  if (!given)
    given.fail("missing; expected a preset such as h100-64, or a map such as {gpu: h100-80gb, nodes: 8}");
  const Value section = with_preset(Presets::clusters, given);
  section.allow({"like", "gpu", "nodes", "gpus_per_node", "spares", "intra_node", "inter_node", "racks",
                 "host", "storage", "price_per_gpu_hour", "billing", "headroom"});
  Cluster cluster;
  const Value gpu = section["gpu"].otherwise("h100-80gb");
  // A GPU of the user's own gets the links and the host of the default one.
  const bool own = gpu.node().is_map();
  const Node usual = preset(Presets::gpus, own ? gpu.replaced({}).otherwise("h100-80gb").unrecorded() : gpu);
  cluster.gpu = read_gpu(own ? gpu : gpu.replaced(*usual.find("gpu")).unrecorded(), calibration);

  cluster.nodes = section["nodes"].count(most_gpus);
  cluster.gpus_per_node = section["gpus_per_node"].otherwise("8").count(most_per_node);
  cluster.spares = static_cast<int>(section["spares"].otherwise("0").integer(0, most_gpus));
  if (cluster.all_nodes() * cluster.gpus_per_node > most_gpus) {
    section["nodes"].fail(fmt::format("{} nodes of {} GPUs, spares included; the most is {} GPUs",
                                      cluster.all_nodes(), cluster.gpus_per_node, most_gpus));
  }

  cluster.intra_node =
      read_links(beneath(section, usual, "intra_node").allow({"bandwidth", "latency", "efficiency"}),
                 calibration["nvlink"]);
  const Value stated = section["inter_node"];
  const Value network =
      stated.replaced(overlay(usual_network(usual, stated, cluster.gpus_per_node), stated.node()));
  cluster.inter_node =
      read_links(network.allow({"bandwidth", "latency", "efficiency", "nics"}), calibration["network"]);
  cluster.nics = network["nics"].count(most_per_node);
  cluster.racks = read_racks(section["racks"], cluster.all_nodes());

  const Value host = beneath(section, usual, "host").allow({"memory", "memory_bandwidth", "pcie"});
  cluster.host = {host["memory"].bytes(), host["memory_bandwidth"].bandwidth(), host["pcie"].bandwidth()};
  const Value storage = section["storage"].allow({"write", "read"});
  cluster.storage = {storage["write"].otherwise("10GB/s").bandwidth(),
                     storage["read"].otherwise("20GB/s").bandwidth()};
  cluster.price_per_gpu_hour = section["price_per_gpu_hour"].otherwise("0").number(0, 1e9);
  cluster.billing = section["billing"]
                        .otherwise("reserved")
                        .choice<Billing>({{"reserved", Billing::reserved}, {"while_up", Billing::while_up}});
  cluster.headroom = section["headroom"].otherwise("2%").share();
  return cluster;
}

}  // namespace elsim::scenario
