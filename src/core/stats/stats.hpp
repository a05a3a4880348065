#pragma once

#include <functional>
#include <optional>
#include <vector>

namespace tapibench::stats {

using Samples = std::vector<double>;

/// Interpolates between order statistics. `samples` must not be empty.
double quantile(Samples samples, double share);
double median(const Samples& samples);

/// The median over the items for which `get` gives a value; nothing if there is none.
template <class Items, class Get>
std::optional<double> median_of(const Items& items, Get get) {
  Samples values;
  for (const auto& item : items) {
    if (const std::optional<double> value = std::invoke(get, item)) values.push_back(*value);
  }
  return values.empty() ? std::nullopt : std::optional(median(values));
}

/// The value below which Student's t with `freedom` degrees of freedom lies with this probability.
double t_quantile(double probability, double freedom);

/// A call can be quicker than a coarse clock's tick, so zero counts as a very small value.
double log_of(double value);

/// The mean and variance of the logarithms of positive values.
struct LogMoments {
  double mean = 0;
  double variance = 0;  ///< 0 from one value.
  double count = 0;
};
LogMoments log_moments(const Samples& values);

/// A typical value, and its 95% interval if there was more than one to go by.
struct Estimate {
  double value = 0;
  std::optional<double> low;
  std::optional<double> high;
};

/// From one value for each process: their geometric mean, with Student's t on the logarithms.
/// Times differ by factors and are skewed upward, which the logarithm evens out.
/// `drift` is how far, as a standard deviation of the logarithm, the machine may have moved them all
/// together.
Estimate across_processes(const Samples& values, double drift = 0);
/// The standard deviation of the logarithms of all the processes' samples.
double spread_of(const std::vector<Samples>& processes);

/// The logarithm of a ratio, with its standard error.
struct Difference {
  double log_ratio = 0;
  double error = 0;
  double freedom = 0;  ///< 0 if the error is unknown.

  /// The ratio, with a two-sided interval.
  Estimate estimate(double confidence = 0.95) const;
};

/// Where the logarithms of a figure lie, from one value for each process of one or more runs.
struct Level {
  double mean = 0;
  double variance = 0;  ///< Of that mean.
  double freedom = 0;
  double count = 0;
};

/// A process that was disturbed is far off, so from eight up the mean is trimmed (Yuen, 1974).
/// Where runs differ by more than their processes explain, their own spread sets the variance.
Level level_of(const std::vector<Samples>& runs);
/// `top` over `bottom`, by Welch's method.
Difference difference(const Level& bottom, const Level& top);
/// The same from pairs of processes whose samples were taken in turns. A pair gives the median of its turns'
/// log ratios. Neither side, and none of its lists, may be empty.
Difference paired_difference(const std::vector<Samples>& bottom, const std::vector<Samples>& top);

}  // namespace tapibench::stats
