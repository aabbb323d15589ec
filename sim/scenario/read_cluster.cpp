#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "sim/scenario/presets.hpp"
#include "sim/scenario/quantities.hpp"
#include "sim/scenario/sections.hpp"

namespace elsim::scenario {
namespace {

constexpr int most_per_node = 256;
constexpr Seconds longest_latency{3600};
constexpr int preset_gpus_per_node = 8;

const Keys generations{"volta", "ampere", "hopper", "blackwell", "cdna3", "cdna4", "unknown"};
const Choices<Billing> billing_words{{"reserved", Billing::reserved}, {"while_up", Billing::while_up}};

/// Returns a section of the cluster, with the GPU preset's values for the keys that it leaves out.
Value with_gpu_defaults(const Value& given, const Node& preset, const char* key) {
  return given[key].replaced(overlay(*preset.find(key), given[key].node()));
}

Gpu read_gpu(const Value& section, Calibration& calibration) {
  calibration.generation = generations[section["generation"].word(generations)];
  Gpu gpu{section["memory"].bytes()};
  const double tflops = section["tflops"].number(1e-3, 1e9);
  gpu.flops = 1e12 * tflops;
  gpu.fp32_flops = 1e12 * section["fp32_tflops"].otherwise(tflops / 2).number(1e-4, 1e9);
  gpu.fp8_flops = 1e12 * section["fp8_tflops"].otherwise(tflops * 2).number(0, 2e9);
  gpu.memory_bandwidth = section["memory_bandwidth"].bandwidth();
  gpu.multiprocessors = section["multiprocessors"].count(100'000);
  return gpu;
}

Interconnect read_links(const Value& section, double fitted_efficiency) {
  const Bandwidth bandwidth = section["bandwidth"].bandwidth();
  const Seconds latency = section["latency"].long_time();
  if (latency > longest_latency)
    section["latency"].fail("expected at most 1h; links take microseconds, such as 5us");
  Interconnect links{bandwidth, latency, section["efficiency"].otherwise(fitted_efficiency).number(0.001, 1)};
  for (const Value& item : section["by_size"].items()) {
    if (!links.by_size.try_emplace(item["size"].bytes(), item["bandwidth"].bandwidth()).second)
      item["size"].fail("comes twice; give each size once");
  }
  return links;
}

/// Returns the GPU preset's `inter_node`, with its NICs scaled to the number of GPUs in a node. If the
/// scenario states a bandwidth, the default is one NIC.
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

/// Typical storage serves one node at its full rate, and grows more slowly than the cluster. Like the default
/// storage, it reads twice as fast as it writes.
Storage read_storage(Value section, int nodes, const Constants& constants) {
  if (section.node().is_scalar()) {
    section.unrecorded().word({"typical"});
    const double per_node = constants.at("storage.per_node_gb");
    const double write = per_node * std::pow(nodes, constants.at("storage.exponent"));
    section = section.replaced({}).otherwise(fmt::format(
        "{{write: {:.4g}GB/s, read: {:.4g}GB/s, per_node: {:.4g}GB/s}}", write, 2 * write, per_node));
  }
  return {section["write"].bandwidth(), section["read"].bandwidth(),
          section["per_node"] ? section["per_node"].bandwidth() : Bandwidth{}};
}

Racks read_racks(const Value& section, int all_nodes) {
  if (!section) return {.nodes = all_nodes};

  Racks racks{section["nodes"].count(most_gpus), section["oversubscription"].number(1, 1e6),
              section["nvlink"].boolean()};
  racks.repack = section["repack"].otherwise(racks.nvlink ? "false" : "true").boolean();
  return racks;
}

}  // namespace

Key cluster_key() {
  const Default usual = derived("the GPU preset's");
  const Format gpu{{"generation", words(generations), "unknown", "It selects the fitted constants."},
                   {"memory", Format::size, required, "The memory of one GPU."},
                   {"tflops", Format::number, required, "The peak TFLOP/s in 16 bits."},
                   {"fp32_tflops", Format::number, derived("half of `tflops`"), "The peak TFLOP/s in fp32."},
                   {"fp8_tflops", Format::number, derived("twice `tflops`"),
                    "The peak TFLOP/s in fp8, or 0 if the GPU has none."},
                   {"memory_bandwidth", Format::bandwidth, required, "The bandwidth of its memory."},
                   {"multiprocessors", Format::count, "132", "The number of its streaming multiprocessors."}};
  const Format message{
      {"size", Format::size, required, "The size of a message."},
      {"bandwidth", Format::bandwidth, required, "The rate that a lone message of that size reaches."}};
  const Format links{
      {"bandwidth", Format::bandwidth, usual, "The bandwidth in each direction."},
      {"latency", Format::time, usual, "The latency of one hop."},
      {"efficiency", Format::number, derived("[fitted](accuracy.md)"),
       "The share of the bandwidth that traffic reaches."},
      {"by_size", list(message), unset,
       "Measured rates, which replace `latency` for the activations that stages send to each other."}};
  Format network = links;
  network.keys.push_back(
      {"nics", Format::count, usual,
       "The NICs of a node, which share its `bandwidth`. A stated `bandwidth` without `nics` is one NIC."});
  const Format racks{{"nodes", Format::count, required, "The nodes in a rack."},
                     {"oversubscription", Format::number, "1",
                      "The bandwidth of a rack's nodes divided by that of its uplink."},
                     {"nvlink", Format::boolean, "false", "Whether `intra_node` spans the whole rack."},
                     {"repack", Format::boolean, derived("true unless `nvlink`"),
                      "Whether a replacement node [counts as standing](model.md#racks) in the rack of the "
                      "one that it replaces."}};
  const Format host{
      {"memory", Format::size, usual, "The host memory of a node."},
      {"memory_bandwidth", Format::bandwidth, usual, "The bandwidth of that memory."},
      {"pcie", Format::bandwidth, usual, "The bandwidth between one GPU and its host, in each direction."}};
  constexpr Affects same = Affects::inherited;
  const Format disk{
      {"size", Format::size, "15TB", "The space on a node's local disks.", same, true},
      {"write", Format::bandwidth, "10GB/s", "The bandwidth with which a node writes to them.", same, true},
      {"read", Format::bandwidth, "20GB/s", "The bandwidth with which it reads from them.", same, true}};
  const Format storage{
      {"write", Format::bandwidth, "10GB/s", "The write bandwidth for all nodes together.", Affects::storage},
      {"read", Format::bandwidth, "20GB/s", "The read bandwidth for all nodes together.", Affects::storage},
      {"per_node", Format::bandwidth, derived("its NICs'"), "The most that one node can write or read."}};
  const Format cluster{
      {"like", preset_names(Presets::clusters), unset, "The preset that the other keys change."},
      {"gpu", either(preset_names(Presets::gpus), gpu), "h100-80gb",
       "A preset, which brings its usual links and host, or a map, which gets those of the H100."},
      {"nodes", Format::count, required, "How many nodes the job wants. Nodes are numbered from 0."},
      {"gpus_per_node", Format::count, "8", "The GPUs in a node."},
      {"spares", Format::count, "0", "Extra nodes, which are numbered after the others.",
       Affects::nvlink_steps},
      {"intra_node", links, unset, "The links of one GPU to the others in its node."},
      {"inter_node", network, unset, "The links of one node to the network."},
      {"racks", racks, derived("one rack"), "How the nodes are grouped in racks."},
      {"host", host, unset, "The host of a node."},
      {"disk", disk, unset, "The local disks of a node, which only a checkpoint tier uses."},
      {"storage", either(words(Keys{"typical"}), storage), unset,
       "The shared storage that holds checkpoints, as a map or as [`typical`](recovery.md#storage), which "
       "grows with the cluster."},
      {"price_per_gpu_hour", Format::number, "0", "The price that is charged for every GPU, spares included.",
       Affects::runs},
      {"billing", words(billing_words), "reserved",
       "`reserved` charges every node for the whole run. `while_up` charges no node that is down, or that a "
       "`resize` has released.",
       Affects::runs, true},
      {"headroom", Format::number, "2%",
       "The share of a GPU's memory that the planner leaves free, unless no layout then fits. A stated "
       "layout may use it.",
       Affects::steps, true}};
  return {"cluster", either(preset_names(Presets::clusters), cluster), required,
          "The [machines](#cluster), as a preset or a map."};
}

Cluster read_cluster(const Value& given, Calibration& calibration) {
  if (!given)
    given.fail("missing; expected a preset such as h100-64, or a map such as {gpu: h100-80gb, nodes: 8}");
  const Value section = with_preset(Presets::clusters, given);

  Cluster cluster;
  const Value gpu = section["gpu"];
  // A GPU of the user's own gets the links and the host of the default one.
  const bool own = gpu.node().is_map();
  const Node usual = preset(Presets::gpus, own ? gpu.replaced({}).unrecorded() : gpu);
  cluster.gpu = read_gpu(own ? gpu : gpu.replaced(*usual.find("gpu")).unrecorded(), calibration);

  cluster.nodes = section["nodes"].count(most_gpus);
  cluster.gpus_per_node = section["gpus_per_node"].count(most_per_node);
  cluster.spares = section["spares"].count(0, most_gpus);
  for (const auto& [key, nodes] : {std::pair("nodes", cluster.nodes), std::pair("spares", cluster.spares)}) {
    if (nodes * cluster.gpus_per_node > most_gpus)
      section[key].fail("{} nodes of {} GPUs; the most is {} GPUs", nodes, cluster.gpus_per_node, most_gpus);
  }

  cluster.intra_node =
      read_links(with_gpu_defaults(section, usual, "intra_node"), calibration.link_efficiency("nvlink"));
  const Value stated = section["inter_node"];
  const Value network =
      stated.replaced(overlay(usual_network(usual, stated, cluster.gpus_per_node), stated.node()));
  cluster.inter_node = read_links(network, calibration.link_efficiency("network"));
  cluster.nics = network["nics"].count(most_per_node);
  cluster.racks = read_racks(section["racks"], cluster.all_nodes());

  const Value host = with_gpu_defaults(section, usual, "host");
  cluster.host = {host["memory"].bytes(), host["memory_bandwidth"].bandwidth(), host["pcie"].bandwidth()};
  const Value disk = section["disk"];
  cluster.disk = {disk["size"].bytes(), disk["write"].bandwidth(), disk["read"].bandwidth()};
  cluster.storage = read_storage(section["storage"], cluster.nodes, calibration.constants);
  cluster.price_per_gpu_hour = section["price_per_gpu_hour"].number(0, 1e9);
  cluster.billing = section["billing"].choice(billing_words);
  cluster.headroom = section["headroom"].share();
  return cluster;
}

}  // namespace elsim::scenario
