#include "tapibench/stats/stats.hpp"

#include <algorithm>
#include <cmath>

namespace tapibench::stats {
namespace {

/// The regularised incomplete beta function, by its hypergeometric series on the side where that converges
/// fast.
double incomplete_beta(double a, double b, double x) {
  if (x <= 0) return 0;
  if (x > (a + 1) / (a + b + 2)) return 1 - incomplete_beta(b, a, 1 - x);
  double sum = 1;
  double term = 1;
  for (int n = 0; term > sum * 1e-16; ++n) {
    term *= x * (a + b + n) / (a + 1 + n);
    sum += term;
  }
  const double log_beta = std::lgamma(a) + std::lgamma(b) - std::lgamma(a + b);
  return std::exp(a * std::log(x) + b * std::log1p(-x) - log_beta) * sum / a;
}

}  // namespace

double quantile(Samples samples, double share) {
  std::sort(samples.begin(), samples.end());
  const double position = share * static_cast<double>(samples.size() - 1);
  const auto below = static_cast<size_t>(position);
  const size_t above = std::min(below + 1, samples.size() - 1);
  return samples[below] + (samples[above] - samples[below]) * (position - static_cast<double>(below));
}

double median(const Samples& samples) { return quantile(samples, 0.5); }

double t_cdf(double t, double freedom) {
  const double tail = incomplete_beta(freedom / 2, 0.5, freedom / (freedom + t * t)) / 2;
  return t > 0 ? 1 - tail : tail;
}

double t_quantile(double probability, double freedom) {
  if (probability < 0.5) return -t_quantile(1 - probability, freedom);
  double low = 0;
  double high = 1;
  while (t_cdf(high, freedom) < probability) high *= 2;
  while (high - low > 1e-9 * (1 + high)) {
    const double middle = (low + high) / 2;
    (t_cdf(middle, freedom) < probability ? low : high) = middle;
  }
  return high;
}

double log_of(double value) {
  constexpr double kSmallest = 1e-9;
  return std::log(std::max(value, kSmallest));
}

LogMoments log_moments(const Samples& values) {
  LogMoments moments;
  moments.count = static_cast<double>(values.size());
  for (const double value : values) moments.mean += log_of(value) / moments.count;
  for (const double value : values)
    moments.variance += std::pow(log_of(value) - moments.mean, 2) / std::max(moments.count - 1, 1.0);
  return moments;
}

double spread_of(const std::vector<Samples>& processes) {
  Samples all;
  for (const Samples& process : processes) all.insert(all.end(), process.begin(), process.end());
  return std::sqrt(log_moments(all).variance);
}

Estimate across_processes(const Samples& values, double drift) {
  if (values.size() == 1) return {values[0], std::nullopt, std::nullopt};
  const LogMoments moments = log_moments(values);
  // Processes that follow each other share the machine's state, so beyond the first few they add less than
  // independent ones would. bench/gate_rates.py measures how often the intervals hold.
  constexpr double kIndependent = 5;
  constexpr double kSharedVariance = 0.25;
  constexpr double kNormalReach = 1.96;
  const double half_width = t_quantile(0.975, moments.count - 1) * std::sqrt(moments.variance);
  const double shared =
      half_width * std::sqrt(kSharedVariance * std::max(0.0, 1 - kIndependent / moments.count));
  const double margin =
      std::hypot(half_width / std::sqrt(moments.count), std::max(shared, kNormalReach * drift));
  return {std::exp(moments.mean), std::exp(moments.mean - margin), std::exp(moments.mean + margin)};
}

Estimate Difference::estimate(double confidence) const {
  if (freedom <= 0) return {std::exp(log_ratio), {}, {}};
  const double half_width = t_quantile((1 + confidence) / 2, freedom) * error;
  return {std::exp(log_ratio), std::exp(log_ratio - half_width), std::exp(log_ratio + half_width)};
}

namespace {

Level trimmed_level(Samples values, size_t least_to_trim) {
  constexpr size_t kOneIn = 6;
  std::sort(values.begin(), values.end());
  const auto cut = static_cast<std::ptrdiff_t>(values.size() >= least_to_trim ? values.size() / kOneIn : 0);
  const Samples kept(values.begin() + cut, values.end() - cut);
  for (double& value : values) value = std::clamp(value, kept.front(), kept.back());
  const auto all = static_cast<double>(values.size());
  const auto left = static_cast<double>(kept.size());
  return {log_moments(kept).mean,
          left > 1 ? log_moments(values).variance * (all - 1) / (left * (left - 1)) : 0, left - 1, all};
}

}  // namespace

Level level_of(const std::vector<Samples>& runs, size_t least_to_trim) {
  Samples all;
  Samples centres;
  for (const Samples& run : runs) {
    all.insert(all.end(), run.begin(), run.end());
    centres.push_back(std::exp(trimmed_level(run, least_to_trim).mean));
  }
  if (all.empty()) return {};
  Level level = trimmed_level(all, least_to_trim);
  level.variance = std::max(level.variance, log_moments(centres).variance / static_cast<double>(runs.size()));
  return level;
}

Difference difference(const Level& bottom, const Level& top) {
  if (bottom.freedom < 1 || top.freedom < 1) return {top.mean - bottom.mean};
  const double variance = bottom.variance + top.variance;
  const double spread =
      bottom.variance * bottom.variance / bottom.freedom + top.variance * top.variance / top.freedom;
  return {top.mean - bottom.mean, std::sqrt(variance),
          spread > 0 ? variance * variance / spread : bottom.freedom + top.freedom};
}

}  // namespace tapibench::stats
