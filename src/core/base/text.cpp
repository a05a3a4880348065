#include "core/base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace tapibench {
namespace {

char lower_ascii(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// Edit distance in which swapping two neighbours is one edit, as it is for a typist.
size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const size_t replace = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      cost[i][j] = std::min({replace, cost[i - 1][j] + 1, cost[i][j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string lower(std::string_view text) {
  std::string out(text);
  std::transform(out.begin(), out.end(), out.begin(), lower_ascii);
  return out;
}

std::string trim(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1));
}

bool same_name(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return lower_ascii(x) == lower_ascii(y); });
}

bool strip_prefix(std::string& text, std::string_view prefix) {
  if (!same_name(std::string_view(text).substr(0, prefix.size()), prefix)) return false;
  text.erase(0, prefix.size());
  return true;
}

void add_once(Names& names, const std::string& name) {
  if (!contains(names, name)) names.push_back(name);
}

size_t index_of(const Names& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) - names.begin();
}

bool contains(const Names& names, std::string_view name) { return index_of(names, name) < names.size(); }

Names split(std::string_view text, char separator) {
  Names parts;
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '(' || text[i] == '[') ++depth;
    if (text[i] == ')' || text[i] == ']') --depth;
    if (text[i] == separator && depth <= 0) {
      parts.push_back(trim(text.substr(start, i - start)));
      start = i + 1;
    }
  }
  parts.push_back(trim(text.substr(start)));
  return parts;
}

std::string join(const Names& parts, std::string_view separator) {
  std::string out;
  for (size_t i = 0; i < parts.size(); ++i) out.append(i > 0 ? separator : "").append(parts[i]);
  return out;
}

std::optional<double> parse_number(std::string_view text) {
  const std::string digits = trim(text);
  char* end = nullptr;
  const double value = std::strtod(digits.c_str(), &end);
  if (digits.empty() || end != digits.c_str() + digits.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string number_text(double value) { return fmt::format("{}", value == 0 ? 0.0 : value); }

std::string counted(double count, std::string_view one, std::string_view many) {
  if (count == 1) return fmt::format("1 {}", one);
  return fmt::format("{:.7g} {}", count, many.empty() ? std::string(one) + "s" : std::string(many));
}

std::string suggest(std::string_view word, const Names& candidates) {
  constexpr size_t kLongestWord = 64;
  constexpr size_t kMostListed = 16;
  const std::string typed = lower(word.substr(0, kLongestWord));
  const std::string* best = nullptr;
  // A slip of the fingers changes about one letter in four at most. A word further off is another word.
  const size_t farthest = std::max<size_t>(1, (typed.size() + 2) / 4);
  size_t best_distance = kLongestWord;
  for (const std::string& candidate : candidates) {
    const std::string name = lower(std::string_view(candidate).substr(0, kLongestWord));
    size_t distance = edit_distance(typed, name);
    if (distance >= typed.size() || distance > farthest) distance = kLongestWord;
    if (typed.size() >= 4 && name.find(typed) != std::string::npos) distance = std::min<size_t>(distance, 2);
    if (distance < best_distance) {
      best_distance = distance;
      best = &candidate;
    }
  }
  if (best != nullptr) return fmt::format("; did you mean '{}'?", *best);
  if (candidates.empty() || candidates.size() > kMostListed) return {};
  return "; choose from " + join(candidates, ", ");
}

std::string printable(std::string_view text, bool keep_newlines) {
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const bool c1_control =
        byte == 0xC2 && i + 1 < text.size() && (static_cast<unsigned char>(text[i + 1]) & 0xE0) == 0x80;
    if (c1_control) ++i;
    if (byte == '\n' || byte == '\t') {
      out += byte == '\n' && keep_newlines ? '\n' : ' ';
    } else {
      out += c1_control || byte < 0x20 || byte == 0x7F ? '?' : text[i];
    }
  }
  return out;
}

}  // namespace tapibench
