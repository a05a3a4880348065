#pragma once

#include <string>

namespace tapibench {

/// An interval whose top is this far above its estimate, as a fraction of it, is printed as "wide".
constexpr double kWideUncertainty = 9.995;

/// Rounds to a nanosecond, the clock's resolution.
double rounded_ms(double ms);

/// Three significant digits in a readable unit: "43.0 us", "4.61 ms", "1.90 s".
std::string format_ms(double ms);
/// Decimal units: "512 B", "25.0 MB".
std::string format_bytes(double bytes);
/// "0.38x", "2.14x", "230x".
std::string format_ratio(double ratio);
/// Whether an interval of ratios holds 1, and is too wide to say anything else.
bool is_wide(double low, double high);
/// "0.90x to 1.20x", or "wide".
std::string format_ratios(double low, double high);
/// A fraction as "0.012%", "4.5%" or "62%". It is never rounded to 0% or 100%.
std::string format_percent(double fraction);

}  // namespace tapibench
