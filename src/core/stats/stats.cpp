#include "core/stats/stats.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace tapibench::stats {

double quantile(Samples samples, double share) {
  std::sort(samples.begin(), samples.end());
  const double position = share * static_cast<double>(samples.size() - 1);
  const auto below = static_cast<size_t>(position);
  const size_t above = std::min(below + 1, samples.size() - 1);
  return samples[below] + (samples[above] - samples[below]) * (position - static_cast<double>(below));
}

double median(const Samples& samples) { return quantile(samples, 0.5); }

double t_quantile(double probability, double freedom) {
  namespace policies = boost::math::policies;
  using InDoubles = policies::policy<policies::promote_double<false>>;
  return boost::math::quantile(boost::math::students_t_distribution<double, InDoubles>(freedom), probability);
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
  // independent ones would. bench/gate_compare.py measures how often the intervals hold.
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

Level trimmed_level(Samples values) {
  constexpr size_t kOneIn = 6;
  constexpr size_t kLeastToTrim = 8;
  std::sort(values.begin(), values.end());
  const auto cut = static_cast<std::ptrdiff_t>(values.size() >= kLeastToTrim ? values.size() / kOneIn : 0);
  const Samples kept(values.begin() + cut, values.end() - cut);
  for (double& value : values) value = std::clamp(value, kept.front(), kept.back());
  const auto all = static_cast<double>(values.size());
  const auto left = static_cast<double>(kept.size());
  return {log_moments(kept).mean,
          left > 1 ? log_moments(values).variance * (all - 1) / (left * (left - 1)) : 0, left - 1, all};
}

}  // namespace

Level level_of(const std::vector<Samples>& runs) {
  Samples all;
  Samples centres;
  for (const Samples& run : runs) {
    all.insert(all.end(), run.begin(), run.end());
    centres.push_back(std::exp(trimmed_level(run).mean));
  }
  if (all.empty()) return {};
  Level level = trimmed_level(all);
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

Difference paired_difference(const std::vector<Samples>& bottom, const std::vector<Samples>& top) {
  Samples ratios;
  for (size_t pair = 0; pair < std::min(bottom.size(), top.size()); ++pair) {
    Samples logs;
    for (size_t i = 0; i < std::min(bottom[pair].size(), top[pair].size()); ++i)
      logs.push_back(log_of(top[pair][i]) - log_of(bottom[pair][i]));
    ratios.push_back(std::exp(median(logs)));
  }
  const LogMoments moments = log_moments(ratios);
  return {moments.mean, std::sqrt(moments.variance / moments.count), moments.count - 1};
}

}  // namespace tapibench::stats
