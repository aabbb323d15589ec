// Fits the constants of the step model to presets/measured, and prints presets/constants.yaml. It then
// repeats the fit without each source in turn, and reports the error on that source.

#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>

#include <Eigen/Cholesky>
#include <fmt/format.h>

#include "analysis/calibrate/calibration.hpp"
#include "analysis/validate/measured.hpp"
#include "sim/scenario/calibration.hpp"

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
    {"all.expert_ramp", 0, 200, 3000, "The experts' grouped products add this to `ramp`."},
    {"all.deepep_sorting", 0.3, 1.2, 8,
     "With DeepEP, sorting tokens for the experts moves this multiple of the least bytes."},
    {"all.alltoall_sorting", 0.3, 2.5, 12, "The same with an all-to-all, which sorts them twice."},
    {"all.expert_overlap", 0, 0.6, 1,
     "With `moe.overlap`, this share of the experts' traffic can be hidden."},
    {"all.host_ms", 0, 0.5, 3, "The host takes this time to launch a layer's forward or backward pass."},
    {"all.host_experts_ms", 0, 1.5, 8, "A layer with experts takes the host this much longer."},
    {"all.softmax_dims", 0, 0.3, 1,
     "This share of flash attention's time does not depend on the heads' width."},
    {"all.old_attention", 0.3, 0.7, 1,
     "Kernels that predate Hopper reach this share of its attention speed."},
    {"all.fp8_matmul", 0.5, 0.9, 1, "An fp8 product reaches this multiple of the 16-bit share of its peak."},
    {"all.fp8_cast", 0.2, 1, 4, "Casts to fp8 move this multiple of the bytes of one pass over the input."},
    {"all.mxfp8_cast", 0.2, 1, 4, "The same for mxfp8."},
    {"all.compiled_pointwise", 0.5, 1.2, 3, "With `compile`, this takes the place of `pointwise` below."},
    {"all.runtime_gb", 0.5, 2.5, 8, "The device context, communicators and workspaces take this memory."},
    {"volta.matmul", 0.4, 0.8, 0.97, "A large matrix product reaches this share of the peak FLOP/s."},
    {"volta.nvlink", 0.3, 0.75, 0.95, "Traffic reaches this share of the intra-node bandwidth."},
    {"ampere.matmul", 0.4, 0.8, 0.97, ""},
    {"ampere.attention", 0.2, 0.55, 0.75, "Flash attention reaches this share of the peak FLOP/s."},
    {"ampere.nvlink", 0.3, 0.75, 0.95, ""},
    {"hopper.matmul", 0.4, 0.7, 0.97, ""},
    {"hopper.attention", 0.2, 0.5, 0.75, ""},
    {"hopper.nvlink", 0.3, 0.75, 0.95, ""},
    {"blackwell.matmul", 0.4, 0.7, 0.97, ""},
    {"blackwell.attention", 0.2, 0.45, 0.75, ""},
    {"blackwell.nvlink", 0.3, 0.75, 0.95, ""},
    {"cdna3.matmul", 0.3, 0.6, 0.97, ""},
    {"cdna3.attention", 0.15, 0.35, 0.75, ""},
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
    {"fsdp.fp8_cast", 0.2, 1.5, 6, ""},

    {"fsdp.interference", 0, 0.2, 1, ""},
};

// The loss is the absolute error of the logarithm, so that one outlier has little influence. Below this error
// the loss is quadratic.
constexpr double smallest_error = 0.015;
constexpr double prior_weight = 0.12;
// Korthikanti et al. document their whole setup and report times, not throughputs, so their runs get more
// weight.
constexpr double best_documented_weight = 3;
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
  /// of n, but no run counts much more than one of a usual source.
  double weight(const Measurement& row) const {
    constexpr double usual_count = 10;
    const auto alike = std::ranges::count_if(
        rows_, [&](const Measurement& other) { return other.source == row.source && other.of == row.of; });
    return std::sqrt(usual_count / std::max(static_cast<double>(alike), usual_count / 2)) *
           (row.source == "korthikanti22" ? best_documented_weight : 1);
  }

  double error(Index row, const Vector& point) const {
    return std::log(validate::predict(rows_[row], decode(point)) / rows_[row].value);
  }

  std::vector<Measurement> rows_ = validate::published_measurements();
  Eigen::MatrixXd slopes_ = Eigen::MatrixXd::Ones(std::ssize(rows_), unknowns);
};

/// Fits again without one source, and reuses the existing slopes.
Vector refit(const Fit& fit, Vector point, const std::string& left_out) {
  constexpr int steps = 4;
  for (int step = 0; step < steps; ++step) point = fit.improve(point, fit.errors(point), left_out);
  return point;
}

double mean_of(const std::vector<double>& errors) {
  double sum = 0;
  for (const double error : errors) sum += std::abs(std::expm1(error));
  return sum / static_cast<double>(errors.size());
}

/// The errors on a site's other runs after calibrating on three of them.
struct Calibrated {
  std::vector<double> all_factors;
  std::vector<double> one_factor;

  /// Calibrates on each run in turn, together with the two that follow it at a third and two thirds of the
  /// site's list.
  void add_site(const std::vector<calibrate::LinearError>& runs) {
    constexpr std::size_t known = 3;
    for (std::size_t first = 0; runs.size() > known && first < runs.size(); ++first) {
      std::vector<calibrate::LinearError> others = runs;
      std::ranges::rotate(others, others.begin() + static_cast<std::ptrdiff_t>(first));
      std::vector<calibrate::LinearError> chosen;
      double factor = 0;
      for (std::size_t i = known; i-- > 0;) {
        const auto run = others.begin() + static_cast<std::ptrdiff_t>(i * runs.size() / known);
        factor += chosen.emplace_back(*run).at_zero / known;
        others.erase(run);
      }
      const calibrate::LogFactors factors = calibrate::most_likely_factors(chosen);
      std::vector<double> after;
      std::vector<double> scaled;
      for (const calibrate::LinearError& run : others) {
        after.push_back(run.at(factors));
        scaled.push_back(run.at_zero - factor);
      }
      all_factors.push_back(std::log1p(mean_of(after)));
      one_factor.push_back(std::log1p(mean_of(scaled)));
    }
  }
};

void print_held_out(const Fit& fit, const Vector& fitted) {
  std::map<std::string, std::vector<const Measurement*>> by_source;
  for (const Measurement& row : fit.rows()) {
    if (row.of == Measurement::Of::step_time) by_source[row.source].push_back(&row);
  }
  std::cout
      << "\n# These are the mean absolute errors of step time on each source, when the fit leaves it out.\n";
  Calibrated calibrated;
  for (const auto& [source, rows] : by_source) {
    std::cerr << "fitting without " << source << '\n';
    const scenario::Constants without = decode(refit(fit, fitted, source));
    std::vector<double> errors;
    std::map<std::string, std::vector<calibrate::LinearError>> sites;
    for (const Measurement* row : rows) {
      const auto error = [&](const calibrate::LogFactors& factors) {
        return std::log(validate::predict(*row, without, calibrate::with_factors(factors)) / row->value);
      };
      const calibrate::LogFactors none(scenario::site_factors().size());
      errors.push_back(sites[row->site].emplace_back(calibrate::linearize(error, none)).at_zero);
    }
    for (const auto& [site, runs] : sites) calibrated.add_site(runs);

    std::cout << fmt::format("held_out.{}: {:.4f}\n", source, mean_of(errors)) << std::flush;
  }
  std::cout << "\n# These are the errors on a site's other runs after calibrating on three, with its source "
               "left out.\n"
            << fmt::format("calibrated.all_factors: {:.4f}\ncalibrated.one_factor: {:.4f}\n",
                           mean_of(calibrated.all_factors), mean_of(calibrated.one_factor));
}

void run() {
  constexpr int differentiations = 3;
  constexpr int steps_each = 3;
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
  print_held_out(fit, point);
}

}  // namespace
}  // namespace elsim

int main() try { elsim::run(); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
