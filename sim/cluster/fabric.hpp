#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <vector>

#include "sim/cluster/cluster.hpp"
#include "sim/cluster/route.hpp"
#include "sim/cluster/software.hpp"

namespace elsim::inline cluster {

/// A location of data: a GPU, a node's host memory, a node's disk, or shared storage.
struct Place {
  int node = -1;
  int gpu = -1;  // Index within the node; -1 for host memory or storage, and -2 for the disk.

  static Place host(int node) { return {node, -1}; }
  static Place disk(int node) { return {node, -2}; }
  static Place storage() { return {}; }
  bool is_host() const { return node >= 0 && gpu == -1; }
  bool is_disk() const { return gpu == -2; }
  bool is_gpu() const { return gpu >= 0; }
  bool is_storage() const { return node < 0; }

  friend auto operator<=>(const Place&, const Place&) = default;
};

/// A link in the words of the results.
struct LinkName {
  const char* kind = "";
  int owner = -1;  // The node, or the rack of an uplink.
  int index = -1;  // Which of the node's GPUs or NICs it belongs to, if it has several.
  bool is_of_rack = false;
  bool is_nic = false;
};

/// The combined route of several rings of equal length that run concurrently.
struct Rings {
  Route route;       // The route's latency is that of an average hop.
  int channels = 1;  // Number of streams that each ring splits its data over.
};

/// The links among some nodes of a cluster, and the routes over them. The network core above the racks is
/// non-blocking, so it is not modelled.
class Fabric {
 public:
  /// Node i of the fabric is in rack `racks[i]`.
  Fabric(Cluster cluster, std::vector<int> racks);

  int nodes() const { return static_cast<int>(racks_.size()); }
  const std::vector<int>& racks() const { return racks_; }
  int rack(int node) const { return racks_[node]; }
  /// Returns the node's NVLink domain. GPUs in one domain communicate over the intra-node links.
  int nvlink_domain(int node) const { return cluster_.racks.nvlink ? racks_[node] : node; }

  /// Makes each stream represent one stream from each of `width` adjacent GPUs, so that it counts several
  /// times on the NICs, uplinks and storage links that those GPUs share. See `TpSymmetry`.
  void set_width(int width) { width_ = width; }
  int width() const { return width_; }

  /// Lets routes omit the links of all but the first of each `count` adjacent GPUs, which are twins. That
  /// changes no rate as long as twins have the same traffic. Lists of GPUs must then consist of whole sets of
  /// twins.
  void set_twins(int count) { twins_ = count; }
  int twins() const { return twins_; }

  void set_storage(const Storage& storage) { cluster_.storage = storage; }

  /// Makes the routes respect the software's top rates, each of which acts as one more link.
  void set_software(const Software& software) { software_ = software; }
  const Software& software() const { return software_; }
  /// The limits that a transfer can meet besides the network, NVLink and PCIe. Each belongs to one node.
  enum class Limit : std::uint8_t { storage_port, disk_read, disk_write, snapshot, save, load, move };
  /// Returns the bandwidth of that limit, or 0 if there is none.
  Bandwidth bandwidth(Limit limit) const;
  /// Calls `visit(limit, place)` for each limit that a transfer between the two places meets.
  template <class Visit>
  void for_each_limit(Place from, Place to, Visit visit) const {
    const auto meet = [&](bool applies, Limit limit, Place place) {
      if (applies && bandwidth(limit) > Bandwidth{}) visit(limit, place);
    };
    const bool reads = from.is_storage() || from.is_disk();
    const bool writes = to.is_storage() || to.is_disk();
    meet(from.is_storage() || to.is_storage(), Limit::storage_port, from.is_storage() ? to : from);
    meet(from.is_disk(), Limit::disk_read, from);
    meet(to.is_disk(), Limit::disk_write, to);
    meet(writes, Limit::save, from);
    meet(reads, Limit::load, to);
    meet(!reads && !writes && from.node != to.node, Limit::move, to);
    meet(!reads && !writes && from.node == to.node && from.is_gpu() != to.is_gpu(), Limit::snapshot,
         from.is_gpu() ? from : to);
  }

  LinkName name_of(LinkId link) const;

  void set_slow(SlowNodes slow) { slow_ = std::move(slow); }
  bool has_slow() const { return !slow_.empty(); }
  NodeSpeed speed(int node) const;
  /// Returns the NICs of the nodes with slow links at their reduced bandwidth, as a route without streams.
  Route slow_links() const;

  /// Returns a new route with the streams that `add` gives for two places, or for two lists of places.
  template <class Ends = Place>
  Route between(const Ends& from, const Ends& to) const {
    Route route;
    add(route, from, to);
    return route;
  }
  /// Returns one stream that leaves and enters the GPU over its intra-node links.
  Route ports_of(Place gpu) const;
  /// Returns a route on which each GPU of the group sends to all others. `streams(n)` gives the numbers of
  /// streams that stay in and that leave the NVLink domain of a GPU that shares it with n - 1 others of the
  /// group.
  Route all_to_all(const std::vector<Place>& group,
                   const std::function<std::pair<int, int>(int)>& streams) const;
  /// Adds one stream from one place to another, or one per NIC if a host sends or receives over the network.
  void add(Route& route, Place from, Place to) const { add(route, from, to, width_); }
  /// Adds the streams that reshard a tensor from an even split over `from` to an even split over `to`.
  void add(Route& route, const std::vector<Place>& from, const std::vector<Place>& to) const;
  /// Extends `streams` streams that end on the GPU over PCIe to its host.
  void add_to_host(Route& route, Place gpu, int streams) const;
  /// Applies the slow nodes' NIC bandwidths to a route that was built without them.
  void slow_down(Route& route) const;
  /// Returns the route of one ring per group. As in NCCL, a ring with several GPUs on each node leaves the
  /// node through a different GPU on each channel.
  Rings rings(const std::vector<std::vector<Place>>& groups) const;

 private:
  enum class Link : std::uint8_t { nvlink, pcie, nic, uplink, storage };
  enum class Way : std::uint8_t { out, in };

  void cross(Route& route, Link link, Way way, std::int64_t index, int streams) const;
  void cross_gpu_link(Route& route, Link link, Way way, Place gpu, int streams) const;
  void cross_network(Route& route, Way way, Place end, Place other, int streams, int width) const;
  /// Adds the streams, and counts each `width` times on the links that adjacent GPUs share.
  void add(Route& route, Place from, Place to, int width) const;
  /// Adds the streams of a GPU and of its twins.
  void add_twins(Route& route, Place from, Place to) const;
  Bandwidth bandwidth(Link link, Way way, std::int64_t index) const;

  Cluster cluster_;
  std::vector<int> racks_;
  int width_ = 1;
  int twins_ = 1;
  Software software_;
  SlowNodes slow_;
};

}  // namespace elsim::inline cluster
