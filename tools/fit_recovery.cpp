// Fits the software stacks and typical storage to presets/measured/recoveries.yaml, and writes stacks.yaml
// and recovery_constants.yaml into the given folder. It then repeats the fit without each source in turn, and
// simulates that source's cases with the result.

#include <cmath>
#include <fstream>
#include <iostream>
#include <map>

#include <Eigen/Cholesky>
#include <fmt/format.h>

#include "analysis/validate/measured_recoveries.hpp"

namespace elsim::fit {
namespace {

using Vector = Eigen::VectorXd;
using validate::MeasuredRecovery;

/// One key of a stack that a constant sets, and the share of the constant that the key gets.
struct Use {
  std::string figure;
  std::string key;
  double share = 1;
};

struct Constant {
  std::string stack;  // empty if it holds for both
  double prior;       // a round guess, in seconds or GB/s, which the fit starts from and is pulled towards
  std::vector<Use> uses;

  bool is_rate() const { return uses.front().key == "rate" || uses.front().figure == "storage"; }
};

// The measurements do not tell the start of processes from their warm-up. TrainMover (arXiv 2412.12636) gives
// 0.52 and 1.80 minutes for the two, so one constant is split in that ratio. Loads share the constants of
// saves.
constexpr double start_share = 0.52 / (0.52 + 1.80);
const std::vector<Constant> constants{
    {"", 3, {{"storage", "per_node"}}},
    {"", 0.5, {{"storage", "exponent"}}},
    {"", 200, {{"scheduler", "fixed"}}},
    {"plain",
     20,
     {{"process_start", "per_doubling", start_share}, {"warm_up", "per_doubling", 1 - start_share}}},
    {"plain", 50, {{"communicators", "fixed"}}},
    {"plain", 1.5e-3, {{"communicators", "per_gpu"}}},
    {"plain", 4, {{"snapshot", "fixed"}}},
    {"plain", 1, {{"snapshot", "rate"}}},
    {"plain", 20, {{"save", "per_doubling"}, {"load", "per_doubling"}}},
    {"plain", 0.5, {{"save", "rate"}, {"load", "rate"}}},
    {"plain", 3, {{"move", "fixed"}}},
    {"plain", 2.4, {{"move", "rate"}}},
    {"tuned", 30, {{"process_start", "fixed", start_share}, {"warm_up", "fixed", 1 - start_share}}},
    {"tuned", 15, {{"communicators", "fixed"}}},
    {"tuned", 0.25e-3, {{"communicators", "per_gpu"}}},
    {"tuned", 0.3, {{"snapshot", "fixed"}}},
    {"tuned", 9, {{"snapshot", "rate"}}},
    {"tuned", 2, {{"save", "per_doubling"}, {"load", "per_doubling"}}},
    {"tuned", 1.5, {{"save", "rate"}, {"load", "rate"}}}};
const Eigen::Index unknowns = std::ssize(constants);
constexpr std::array figures{"scheduler", "process_start", "communicators", "warm_up",
                             "snapshot",  "save",          "load",          "move"};

// The loss is the absolute error of the logarithm, and quadratic below `smallest_error`.
constexpr double smallest_error = 0.1;
constexpr double prior_weight = 0.36;
constexpr double no_limit = 1e9;  // GB/s

bool applies(const Constant& constant, const std::string& stack) {
  return constant.stack.empty() || constant.stack == stack;
}

/// Returns the keys of one figure of a stack, as the inside of a YAML map.
std::string figure_yaml(const Vector& values, const std::string& stack, const std::string& figure) {
  std::string text;
  for (Eigen::Index i = 0; i < unknowns; ++i) {
    for (const Use& use : constants[i].uses) {
      if (!applies(constants[i], stack) || use.figure != figure) continue;
      text += fmt::format("{}{}: {:.3g}{}", text.empty() ? "" : ", ", use.key, values[i] * use.share,
                          use.key == "rate" ? "GB/s" : "s");
    }
  }
  return text;
}

/// Simulates a case with these constants. All nodes together write to storage at `write` GB/s.
double simulate(const MeasuredRecovery& row, const Vector& values, double write) {
  std::string stack = "{like: " + row.stack;
  for (const char* figure : figures)
    stack += fmt::format(", {}: {{{}}}", figure, figure_yaml(values, row.stack, figure));
  return predict(
             row, stack + "}",
             fmt::format("{{write: {}GB/s, read: {}GB/s, per_node: {}GB/s}}", write, 2 * write, values[0]))
      .value;
}

double storage_rate(const MeasuredRecovery& row, const Vector& values) {
  return values[0] * std::pow(row.nodes, values[1]);
}

/// Stands in for the simulator during the fit, which would otherwise take hours. A case's time is a sum of
/// the constant times, plus that of the slowest of its links and top rates. One simulation with each constant
/// alone finds how often that time counts, or how many bytes meet that rate.
class Surrogate {
 public:
  explicit Surrogate(const MeasuredRecovery& row) : row_(&row) {
    constexpr double slow = 1e-3;
    Vector ideal(unknowns);
    for (Eigen::Index i = 0; i < unknowns; ++i) ideal[i] = constants[i].is_rate() ? no_limit : 0;
    on_links_ = simulate(row, ideal, no_limit);
    for (Eigen::Index i = 0; i < unknowns; ++i) {
      if (!applies(constants[i], row.stack)) continue;
      Vector alone = ideal;
      alone[i] = constants[i].is_rate() ? slow : 1;
      const double time = simulate(row, alone, i == 1 ? slow : no_limit);
      const double bytes = time > 2 * on_links_ + 1 ? time * slow : 0;
      factors_[i] = constants[i].is_rate() ? bytes : time - on_links_;
    }
  }

  double error(const Vector& values) const {
    double fixed = 0;
    double flowing = on_links_;
    for (Eigen::Index i = 0; i < unknowns; ++i) {
      if (!constants[i].is_rate()) fixed += factors_[i] * values[i];
      if (constants[i].is_rate())
        flowing = std::max(flowing, factors_[i] / (i == 1 ? storage_rate(*row_, values) : values[i]));
    }
    return std::log((fixed + flowing) / row_->time.value);
  }

 private:
  const MeasuredRecovery* row_;
  double on_links_ = 0;
  Vector factors_ = Vector::Zero(unknowns);
};

class Fit {
 public:
  Fit() {
    for (const MeasuredRecovery& row : rows) surrogates_.emplace_back(row);
    for (Eigen::Index i = 0; i < unknowns; ++i) priors_[i] = constants[i].prior;
  }

  /// Fits by iteratively reweighted least squares on the logarithms of the constants, without that source.
  Vector without(const std::string& source) const {
    constexpr int rounds = 300;
    constexpr double damping = 2;
    Vector point = Vector::Zero(unknowns);
    for (int round = 0; round < rounds; ++round) {
      Eigen::MatrixXd normal = Eigen::MatrixXd::Identity(unknowns, unknowns) * (prior_weight + damping);
      Vector gradient = prior_weight * point;
      for (std::size_t row = 0; row < rows.size(); ++row) {
        if (rows[row].source == source || !rows[row].is_fitted) continue;
        const double error = surrogates_[row].error(values_at(point));
        const Vector slope = slopes(row, values_at(point));
        const double weight = weight_of(rows[row]) / std::hypot(error, smallest_error);
        normal += weight * slope * slope.transpose();
        gradient += weight * error * slope;
      }
      point -= normal.ldlt().solve(gradient);
    }
    return values_at(point);
  }

  /// Returns the typical factor between a figure and the measurements, each weighted by how much it depends
  /// on it.
  std::optional<double> spread(const Vector& values, const std::string& stack,
                               const std::string& figure) const {
    double sum = 0;
    double weights = 0;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const Vector slope = slopes(row, values);
      for (Eigen::Index i = 0; i < unknowns && rows[row].is_fitted; ++i) {
        if (!applies(constants[i], stack) || std::ranges::count(constants[i].uses, figure, &Use::figure) == 0)
          continue;
        sum += std::abs(slope[i] * surrogates_[row].error(values)) * weight_of(rows[row]);
        weights += std::abs(slope[i]) * weight_of(rows[row]);
      }
    }
    return weights > 0 ? std::optional(std::exp(sum / weights)) : std::nullopt;
  }

  const std::vector<MeasuredRecovery> rows = validate::measured_recoveries();

 private:
  Vector values_at(const Vector& point) const { return priors_.cwiseProduct(point.array().exp().matrix()); }

  /// Returns how the case's error changes with the logarithm of each constant.
  Vector slopes(std::size_t row, const Vector& values) const {
    constexpr double step = 0.02;
    Vector all(unknowns);
    for (Eigen::Index i = 0; i < unknowns; ++i) {
      const Vector change = Vector::Unit(unknowns, i) * values[i] * step;
      all[i] =
          (surrogates_[row].error(values + change) - surrogates_[row].error(values - change)) / (2 * step);
    }
    return all;
  }

  /// Like measurements of one source have correlated errors, so n of them count as the square root of n.
  double weight_of(const MeasuredRecovery& row) const {
    return 1 / std::sqrt(std::ranges::count_if(rows, [&](const MeasuredRecovery& other) {
             return other.source == row.source && other.quantity == row.quantity && other.stack == row.stack;
           }));
  }

  std::vector<Surrogate> surrogates_;
  Vector priors_ = Vector(unknowns);
};

void write_stacks(std::ostream& out, const Fit& fit, const Vector& values) {
  out << "# scripts/fit writes this file from measured/recoveries.yaml. `plain` is stock PyTorch or "
         "Megatron, and `tuned` is\n"
         "# what large labs run. docs/recovery.md explains the figures.\n";
  for (const char* stack : {"plain", "tuned"}) {
    out << stack << ":\n";
    for (const char* figure : figures) {
      if (const std::optional<double> spread = fit.spread(values, stack, figure))
        out << fmt::format("  {}: {{{}, spread: {:.1f}}}\n", figure, figure_yaml(values, stack, figure),
                           *spread);
    }
  }
}

void write_constants(std::ostream& out, const Fit& fit, const Vector& values) {
  out << fmt::format(
      "# scripts/fit writes this file from measured/recoveries.yaml.\n"
      "storage.per_node_gb: {:.3g} # The GB/s that one node gets from typical storage.\n"
      "storage.exponent: {:.3g} # All n nodes together write at n to this power times that rate.\n\n"
      "# These are the median factors on each source, with constants that were fitted without that source.\n",
      values[0], values[1]);
  std::map<std::string, Vector> fits;
  std::map<std::string, std::vector<double>> ratios;
  for (const MeasuredRecovery& row : fit.rows) {
    if (!fits.contains(row.source)) fits[row.source] = fit.without(row.source);
    const double ratio =
        simulate(row, fits[row.source], storage_rate(row, fits[row.source])) / row.time.value;
    for (const std::string& source : {row.source, std::string("all")}) ratios[source].push_back(ratio);
  }
  for (const auto& [source, own] : ratios)
    out << fmt::format("held_out_factor.{}: {:.2f}\n", source, validate::median_factor(own));
}

}  // namespace
}  // namespace elsim::fit

int main(int argc, char** argv) try {
  const std::string folder = argc > 1 ? argv[1] : ".";
  const elsim::fit::Fit fit;
  const Eigen::VectorXd values = fit.without("");
  std::ofstream stacks(folder + "/stacks.yaml");
  write_stacks(stacks, fit, values);
  std::ofstream others(folder + "/recovery_constants.yaml");
  write_constants(others, fit, values);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
