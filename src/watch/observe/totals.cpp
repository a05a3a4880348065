#include "watch/observe/totals.hpp"

#include <algorithm>

#include "watch/observe/describe.hpp"

namespace tapibench::observe {

void Totals::add(const tap::Record& record, std::string_view log) {
  using tap::Kind;
  constexpr size_t kMostNames = 1000;
  const std::string name = record.name.data();
  if (record.status != 0) return result::add_failure(failures, failure_of(record, log));
  if (record.kind == Kind::kKernel) {
    Sum& sum = kernels[kernels.size() < kMostNames || kernels.count(name) != 0 ? name : "(others)"];
    ++(record.on_device ? sum.timed : sum.count);
    if (record.on_device) sum.ms += record.ms();
  }
  if (const auto call = record.on_device ? unsplit.find(record.id) : unsplit.end(); call != unsplit.end()) {
    const double ms = *waited_ms(call->second, &record);
    (record.borrowed ? borrowed : record.to_host() ? to_host : to_device).ms -= ms;
    if (record.kind == Kind::kMap && !record.borrowed) mapped.ms -= ms;
    waits.ms += ms;
    ++waits.count;
    unsplit.erase(call);
  }
  if (record.on_device) return;
  if (record.blocking && record.kind != Kind::kWait) unsplit[record.id] = record;
  if (unsplit.size() > kMostNames) unsplit.erase(unsplit.begin());
  const auto add_to = [&](Sum& sum, bool belongs) {
    if (belongs)
      sum = {sum.count + 1, sum.bytes + static_cast<double>(record.bytes), sum.ms + record.ms(),
             sum.timed + 1};
  };
  add_to(to_host, record.to_host() && !record.borrowed);
  add_to(to_device, record.to_device() && !record.borrowed);
  add_to(mapped, record.kind == Kind::kMap && !record.borrowed);
  add_to(borrowed, record.kind == Kind::kMap && record.borrowed);
  add_to(startup, record.kind >= Kind::kQueue);
  add_to(device_copies, record.kind == Kind::kCopy || record.kind == Kind::kFill);
  add_to(allocations, record.kind == Kind::kAllocate);
  add_to(waits, record.kind == Kind::kWait);
  add_to(record.from_binary ? cached_builds : builds, record.kind == Kind::kBuild && !record.saves_binary);
  if (record.saves_binary) builds.ms += record.ms();
  peak_bytes = std::max(peak_bytes, record.live_bytes);
  if (record.kind == Kind::kQueue) add_once(devices, name);
}

}  // namespace tapibench::observe
