#include "core/base/units.hpp"

#include <fmt/format.h>

#include <cmath>

namespace tapibench {
namespace {

std::string three_digits(double value) {
  const double size = std::abs(value);
  return fmt::format("{:.{}f}", value, size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

}  // namespace

double rounded_ms(double ms) { return std::round(ms * 1e6) / 1e6; }

std::string format_ms(double ms) {
  if (std::abs(ms) >= 999.5) return three_digits(ms / 1e3) + " s";
  if (std::abs(ms) >= 0.9995) return three_digits(ms) + " ms";
  return three_digits(ms * 1e3) + " us";
}

std::string format_bytes(double bytes) {
  if (bytes >= 999.5e6) return three_digits(bytes / 1e9) + " GB";
  if (bytes >= 999.5e3) return three_digits(bytes / 1e6) + " MB";
  if (bytes >= 999.5) return three_digits(bytes / 1e3) + " kB";
  return fmt::format("{:.0f} B", bytes);
}

std::string format_ratio(double ratio) {
  return (ratio < 0.1 ? fmt::format("{:.2g}", ratio) : three_digits(ratio)) + "x";
}

bool is_wide(double low, double high) {
  return low <= 1 && high >= 1 && high >= low * std::pow(1 + kWideUncertainty, 2);
}

std::string format_ratios(double low, double high) {
  return is_wide(low, high) ? "wide" : format_ratio(low) + " to " + format_ratio(high);
}

std::string format_percent(double fraction) {
  const double percent = fraction * 100;
  if (percent > 0 && percent < 0.001) return "under 0.001%";
  if (percent >= 99.5 && percent < 100) return "over 99%";
  return std::abs(percent) >= 9.95 ? fmt::format("{:.0f}%", percent) : fmt::format("{:.2g}%", percent);
}

}  // namespace tapibench
