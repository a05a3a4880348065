#include "cli/report/chrome_trace.hpp"

#include <cmath>
#include <utility>

#include "core/base/codec.hpp"

namespace tapibench::report {

using codec::Json;

void ChromeTrace::append(const std::string& event) {
  constexpr size_t kPieceBytes = 1 << 16;
  pending_ += (bytes_ == 0 ? "\n" : ",\n") + event;
  bytes_ += event.size();
  if (pending_.size() >= kPieceBytes) write_(std::exchange(pending_, ""));
}

int ChromeTrace::number_of(const std::string& process, const std::string& track) {
  const auto [entry, is_new] =
      numbers_.emplace(std::pair(process, track), static_cast<int>(numbers_.size()) + 1);
  if (is_new) {
    append(codec::compact({{"ph", "M"},
                           {"name", track.empty() ? "process_name" : "thread_name"},
                           {"pid", numbers_.at({process, ""})},
                           {"tid", entry->second},
                           {"args", {{"name", track.empty() ? process : track}}}}));
  }
  return entry->second;
}

void ChromeTrace::add(const std::string& process, const result::Span& span) {
  if (bytes_ > kMostBytes) {
    ++left_out_;
    return;
  }
  const int pid = number_of(process, "");
  // Queues run side by side, and so may a queue's commands. A viewer drops a span that overlaps another.
  std::string track = span.track;
  const double start_ns = std::round(span.start_us * 1e3);
  for (int other = 2; span.is_exclusive && busy_until_ns_[{pid, track}] > start_ns; ++other)
    track = span.track + " " + std::to_string(other);
  if (span.is_exclusive) busy_until_ns_[{pid, track}] = start_ns + std::round(span.duration_us * 1e3);
  const auto to_ns = [](double us) { return std::round(us * 1e3) / 1e3; };
  append(codec::compact({{"ph", "X"},
                         {"name", span.name},
                         {"cat", span.category},
                         {"pid", pid},
                         {"tid", number_of(process, track)},
                         {"ts", to_ns(span.start_us)},
                         {"dur", to_ns(span.duration_us)},
                         {"args", codec::encode(span.details)}}));
}

void ChromeTrace::finish() { write_(std::exchange(pending_, "") + "\n]}\n"); }

}  // namespace tapibench::report
