// Fits the constants of the step model to presets/measured, and prints presets/constants.yaml. It then
// repeats the fit without each source in turn, and reports the error on that source.

#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>

#include <Eigen/Cholesky>
#include <fmt/format.h>

#include "analysis/validate/measured.hpp"

namespace elsim {
namespace {

using validate::Measurement;
using Vector = Eigen::VectorXd;
using Eigen::Index;

struct Constant {
  const char* name;
  double least;
  // A round guess. The fit starts here, and stays here if no run depends on the constant.
  double prior;
  double most;
  const char* meaning;
};

// A constant that several generations or frameworks have is explained at the first of them.
const std::vector<Constant> constants{
    {"all.ramp", 0, 100, 1000,
     "A matrix product takes as long as if its inner dimension were this much longer."},
    {"all.network", 0.5, 0.85, 0.97, "Traffic reaches this share of the NICs' bandwidth."},
    {"all.spread", 0, 0.01, 0.05, "A GPU's speed deviates from the mean by this share."},
    {"all.expert_load", 1, 1.1, 1.5, "The busiest expert gets this multiple of the mean number of tokens."},
    {"all.dispatch_us", 0, 100, 1000, "The host adds this time to a layer's forward pass."},
    {"all.runtime_gb", 0.5, 2.5, 8, "The device context, communicators and workspaces take this memory."},
    {"volta.matmul", 0.4, 0.8, 0.97, "A large matrix product reaches this share of the peak FLOP/s."},
    {"volta.nvlink", 0.3, 0.75, 0.95, "Traffic reaches this share of the intra-node bandwidth."},
    {"ampere.matmul", 0.4, 0.8, 0.97, ""},
    {"ampere.attention", 0.2, 0.55, 0.75, "Flash attention reaches this share of the peak FLOP/s."},
    {"ampere.nvlink", 0.3, 0.75, 0.95, ""},
    {"hopper.matmul", 0.4, 0.7, 0.97, ""},
    {"hopper.attention", 0.2, 0.5, 0.75, ""},
    {"hopper.nvlink", 0.3, 0.75, 0.95, ""},
    {"megatron-core.pointwise", 0.5, 1.2, 5,
     "Norms, sums and activations move this multiple of the bytes that a fused kernel would."},
    {"megatron-core.interference", 0, 0.2, 1,
     "A transfer delays the computation beside it by this share of its own time."},
    {"megatron-lm.pointwise", 0.5, 1.5, 5, ""},
    {"megatron-lm.softmax", 0.5, 1.3, 4,
     "Without flash attention, softmax moves this multiple of the bytes that a fused kernel would."},
    {"megatron-deepspeed.pointwise", 0.5, 1.5, 5, ""},
    {"megatron-deepspeed.softmax", 0.5, 1.3, 4, ""},
    {"megatron-deepspeed.allocator_slack", 0, 0.5, 2,
     "The allocator holds this much extra memory for each byte of activations."},
    {"fsdp.pointwise", 0.5, 1.5, 5, ""},
    {"fsdp.attention_share", 0.3, 0.8, 1,
     "Attention runs at this share of the GPU generation's usual speed."},
    {"fsdp.interference", 0, 0.2, 1, ""},
};

// The loss is the absolute error of the logarithm, so that one outlier has little influence. Below this error
// the loss is quadratic.
constexpr double smallest_error = 0.015;
constexpr double prior_weight = 0.12;
// Korthikanti et al. document their whole setup and report times, not throughputs, so their runs get more
// weight.
constexpr double best_documented_weight = 2;
constexpr double difference_step = 0.05;

const Index unknowns = std::ssize(constants);

/// Converts a point of the fit to constants. The fit is unconstrained on a logistic scale, on which 0 is the
/// prior.
scenario::Constants decode(const Vector& point) {
  scenario::Constants values;
  for (Index i = 0; i < unknowns; ++i) {
    const Constant& c = constants[i];
    const double odds = (c.prior - c.least) / (c.most - c.prior) * std::exp(point[i]);
    values[c.name] = c.least + (c.most - c.least) * odds / (1 + odds);
  }
  return values;
}

class Fit {
 public:
  const std::vector<Measurement>& rows() const { return rows_; }

  Vector errors(const Vector& point) const {
    Vector all(slopes_.rows());
    for (Index row = 0; row < all.size(); ++row) all[row] = error(row, point);
    return all;
  }

  /// Updates the slopes by finite differences. A run whose slope for a constant was 0 is not simulated for it
  /// again.
  void differentiate(const Vector& point, const Vector& at) {
    for (Index i = 0; i < unknowns; ++i) {
      const Vector moved = point + Vector::Unit(unknowns, i) * difference_step;
      for (Index row = 0; row < at.size(); ++row) {
        if (slopes_(row, i) != 0) slopes_(row, i) = (error(row, moved) - at[row]) / difference_step;
      }
    }
  }

  /// Returns the best point under a linear model of the errors, found by iteratively reweighted least
  /// squares. The runs of the source `left_out` are ignored.
  Vector improve(const Vector& point, const Vector& at, const std::string& left_out) const {
    constexpr int rounds = 30;
    constexpr double damping = 0.05;
    Vector step = Vector::Zero(unknowns);
    for (int round = 0; round < rounds; ++round) {
      Vector weights = (at + slopes_ * step).cwiseAbs().cwiseMax(smallest_error).cwiseInverse();
      for (Index row = 0; row < at.size(); ++row)
        weights[row] *= rows_[row].source == left_out ? 0 : weight(rows_[row]);
      const Eigen::MatrixXd weighted = slopes_.transpose() * weights.asDiagonal();
      Eigen::MatrixXd normal = weighted.lazyProduct(slopes_);
      normal.diagonal().array() += prior_weight + damping;
      step = -normal.ldlt().solve(Vector(weighted * at + prior_weight * point));
    }
    return point + step;
  }

 private:
  /// Returns a run's weight. Runs of one source have correlated errors, so n of them count as the square root
  /// of n.
  double weight(const Measurement& row) const {
    constexpr double usual_count = 10;
    const auto alike = std::ranges::count_if(
        rows_, [&](const Measurement& other) { return other.source == row.source && other.of == row.of; });
    return std::sqrt(usual_count / static_cast<double>(alike)) *
           (row.source == "korthikanti22" ? best_documented_weight : 1);
  }

  double error(Index row, const Vector& point) const {
    return std::log(validate::predict(rows_[row], decode(point)) / rows_[row].value);
  }

  std::vector<Measurement> rows_ = validate::published_measurements();
  Eigen::MatrixXd slopes_ = Eigen::MatrixXd::Ones(std::ssize(rows_), unknowns);
};

/// Fits again from the priors without one source, and reuses the existing slopes.
Vector refit(const Fit& fit, const std::string& left_out) {
  constexpr int steps = 6;
  Vector point = Vector::Zero(unknowns);
  for (int step = 0; step < steps; ++step) point = fit.improve(point, fit.errors(point), left_out);
  return point;
}

void print_held_out(const Fit& fit) {
  std::map<std::string, std::vector<Index>> by_source;
  for (Index row = 0; row < std::ssize(fit.rows()); ++row) {
    if (fit.rows()[row].of == Measurement::Of::step_time) by_source[fit.rows()[row].source].push_back(row);
  }
  std::cout
      << "\n# These are the mean absolute errors of step time on each source, when the fit leaves it out.\n";
  for (const auto& [source, rows] : by_source) {
    std::cerr << "fitting without " << source << '\n';
    const Vector errors = fit.errors(refit(fit, source));
    double sum = 0;
    for (const Index row : rows) sum += std::abs(std::expm1(errors[row]));
    std::cout << fmt::format("held_out.{}: {:.4f}\n", source, sum / static_cast<double>(rows.size()))
              << std::flush;
  }
}

void run() {
  constexpr int differentiations = 3;
  constexpr int steps_each = 4;
  Fit fit;
  Vector point = Vector::Zero(unknowns);
  for (int step = 0; step < differentiations * steps_each; ++step) {
    std::cerr << "step " << step + 1 << " of " << differentiations * steps_each << '\n';
    const Vector errors = fit.errors(point);
    if (step % steps_each == 0) fit.differentiate(point, errors);
    point = fit.improve(point, errors, "");
  }
  std::cout << "# scripts/fit fits these constants to the runs in measured/. A name begins with the GPU "
               "generation or\n"
               "# the framework that the constant applies to, or with \"all\".\n";
  scenario::Constants values = decode(point);
  for (const Constant& c : constants) {
    std::cout << fmt::format("{}: {:.3g}{}{}\n", c.name, values[c.name], *c.meaning != '\0' ? " # " : "",
                             c.meaning)
              << std::flush;
  }
  print_held_out(fit);
}

}  // namespace
}  // namespace elsim

int main() try { elsim::run(); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
