#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "sim/cluster/cluster.hpp"
#include "sim/cluster/route.hpp"

namespace elsim::inline cluster {

/// Where bytes can be: on a GPU, in a node's host memory, or in storage.
struct Place {
  int node = -1;
  int gpu = -1;  // within the node

  static Place host(int node) { return {node, -1}; }
  static Place storage() { return {}; }
  bool is_gpu() const { return gpu >= 0; }
  bool is_storage() const { return node < 0; }

  friend auto operator<=>(const Place&, const Place&) = default;
};

/// Rings of equal length that run side by side.
struct Rings {
  Route route;       // its latency is that of an average hop
  int channels = 1;  // each ring splits its data over this many streams
};

/// The links among some nodes of a cluster, and the routes over them. The core above the racks does not
/// block, so it is left out.
class Fabric {
 public:
  /// Node i of the fabric stands in rack `racks[i]`.
  Fabric(Cluster cluster, std::vector<int> racks);

  int nodes() const { return static_cast<int>(racks_.size()); }
  const std::vector<int>& racks() const { return racks_; }
  int rack(int node) const { return racks_[node]; }
  /// Nodes with the same answer reach each other over the intra-node links.
  int island(int node) const { return cluster_.racks.nvlink ? racks_[node] : node; }

  /// A stream between single places then stands for one of each of so many GPUs side by side, on the links
  /// that they share.
  void set_width(int width) { width_ = width; }
  int width() const { return width_; }

  void set_slow(SlowNodes slow) { slow_ = std::move(slow); }
  bool has_slow() const { return !slow_.empty(); }
  NodeSpeed pace(int node) const;
  /// The links that are slower than they should be, as they are now.
  Route slow_links() const;

  /// One stream, or one for each NIC where a host sends to the network or receives from it.
  Route between(Place from, Place to) const;
  /// A tensor that is split evenly over `from`, to be split evenly over `to`.
  Route between(const std::vector<Place>& from, const std::vector<Place>& to) const;
  /// One stream from each GPU of a group to each other.
  Route all_to_all(const std::vector<Place>& group) const;
  /// These add the same streams to a bundle.
  void add(Route& route, Place from, Place to) const;
  void add(Route& route, const std::vector<Place>& from, const std::vector<Place>& to) const;
  /// Streams that end on the GPU go on to its host.
  void add_to_host(Route& route, Place gpu, int streams) const;
  /// For a route that was made before the nodes were slow.
  void slow_down(Route& route) const;
  /// As in NCCL, a ring with several GPUs on each node leaves by a different one on each channel.
  Rings rings(const std::vector<std::vector<Place>>& groups) const;

 private:
  enum class Link : std::uint8_t { nvlink, pcie, nic, uplink, storage };
  enum class Way : std::uint8_t { out, in };

  void cross(Route& route, Link link, Way way, std::int64_t index, int streams) const;
  void cross_gpu_link(Route& route, Link link, Way way, Place gpu, int streams) const;
  void cross_network(Route& route, Way way, Place end, Place other, int streams) const;
  Bandwidth bandwidth(Link link, Way way, std::int64_t index) const;

  Cluster cluster_;
  std::vector<int> racks_;
  int width_ = 1;
  SlowNodes slow_;
};

}  // namespace elsim::inline cluster
