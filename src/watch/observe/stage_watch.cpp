#include "watch/observe/stage_watch.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "core/base/units.hpp"
#include "core/stats/stats.hpp"
#include "watch/observe/describe.hpp"

namespace tapibench::observe {
namespace {

using result::RanOn;
using tap::Kind;
using tap::Record;

bool has(const std::vector<uint64_t>& handles, uint64_t handle) {
  return std::count(handles.begin(), handles.end(), handle) > 0;
}

bool is_call(const Record& record) { return !record.on_device && record.status == 0; }

/// Partial sums and coefficient tables are smaller than this, even beside a tiny image.
bool is_image_sized(const StageTrace& trace, uint64_t bytes) {
  constexpr uint64_t kLargestTable = 16384;
  return bytes > kLargestTable && bytes >= trace.input_bytes / 4;
}

/// Who touched what, in order.
struct Flow {
  bool device_worked = false;
  bool host_read_operand = false;
  bool host_read_device_work = false;
  bool host_fed_device = false;  ///< It made an image, from one that it had read, for a kernel.
  std::map<uint64_t, bool> host_wrote_last;

  explicit Flow(const StageTrace& trace) {
    std::set<uint64_t> device_made;
    std::set<uint64_t> host_made;
    for (const Record& record : trace.records) {
      if (!is_call(record)) continue;
      const uint64_t buffer = record.buffers[0];
      const bool is_result = has(trace.results, buffer);
      if (record.computes()) {
        device_worked = true;
        for (const uint64_t touched : record.buffers) {
          host_fed_device = host_fed_device || host_made.count(touched) != 0;
          device_made.insert(touched);
          host_wrote_last[touched] = false;
        }
      } else if (record.to_host() && has(trace.operands, buffer)) {
        host_read_operand = true;
      } else if (record.to_host()) {
        host_read_device_work = host_read_device_work || (!is_result && device_made.count(buffer) != 0);
      } else if (record.to_device()) {
        host_wrote_last[buffer] = true;
        const bool computed = (host_read_operand || host_read_device_work) && !has(trace.operands, buffer);
        if (computed && is_image_sized(trace, record.bytes)) host_made.insert(buffer);
      }
    }
  }
};

/// One iteration's figures.
struct Tally {
  std::map<std::string, double> kernel_ms;
  std::optional<double> device_ms = 0;
  std::optional<double> transfer_ms = 0;
  double allocation_ms = 0;
};

void count_call(const StageTrace& trace, const Record& record, result::Observation& total) {
  const auto bytes = static_cast<double>(record.bytes);
  if (record.to_host()) *total.bytes_to_host += bytes;
  if (record.to_device()) *total.bytes_to_device += bytes;
  if (record.kind == Kind::kMap) *total.bytes_mapped += bytes;
  if (record.to_host() && (has(trace.operands, record.buffers[0]) || is_image_sized(trace, record.bytes)))
    *total.image_bytes_to_host += bytes;
  if (record.blocking) ++*total.waits;
  if (record.kind == Kind::kAllocate) {
    ++*total.allocations;
    *total.allocated_bytes += bytes;
  }
  if (record.kind != Kind::kKernel) return;
  auto& kernels = *total.kernels;
  auto kernel = std::find_if(kernels.begin(), kernels.end(),
                             [&](const result::Kernel& k) { return k.name == record.name.data(); });
  if (kernel == kernels.end()) kernel = kernels.insert(kernel, {record.name.data()});
  ++kernel->count;
  kernel->global_size = work_size(record.global);
  kernel->local_size = work_size(record.local);
  for (const uint64_t result : trace.results) {
    const bool twice = std::count(record.buffers.begin(), record.buffers.end(), result) > 1;
    if (result != 0 && twice && has(trace.operands, result)) total.aliased_kernel = kernel->name;
  }
}

Tally time_calls(const StageTrace& trace) {
  std::map<uint64_t, const Record*> on_device;
  for (const Record& record : trace.records) {
    if (record.on_device) on_device[record.id] = &record;
  }
  Tally tally;
  tally.allocation_ms = trace.release_ms;
  int64_t busy_until_ns = 0;
  for (const Record& call : trace.records) {
    if (!is_call(call)) continue;
    const auto found = on_device.find(call.id);
    const Record& run = found != on_device.end() ? *found->second : call;
    if (call.kind == Kind::kAllocate || (call.computes() && call.first_use)) tally.allocation_ms += call.ms();
    if (call.computes()) {
      tally.device_ms =
          tally.device_ms && run.on_device ? std::optional(*tally.device_ms + run.ms()) : std::nullopt;
      if (call.kind == Kind::kKernel && run.on_device) tally.kernel_ms[call.name.data()] += run.ms();
      busy_until_ns = std::max(busy_until_ns, run.end_ns);
    } else if (call.kind >= Kind::kRead && call.kind <= Kind::kUnmap) {
      // A transfer first waits for the commands before it, and that time is theirs.
      const int64_t end_ns = std::max(call.end_ns, run.end_ns);
      const auto own_ns =
          static_cast<double>(std::max<int64_t>(0, end_ns - std::max(call.start_ns, busy_until_ns)));
      tally.transfer_ms = tally.transfer_ms && tally.device_ms
                              ? std::optional(*tally.transfer_ms + own_ns / 1e6)
                              : std::nullopt;
      busy_until_ns = std::max(busy_until_ns, end_ns);
    }
  }
  return tally;
}

template <class Get>
std::optional<double> median_ms(const std::vector<Tally>& tallies, Get get) {
  const auto ms = stats::median_of(tallies, get);
  return ms ? std::optional(rounded_ms(*ms)) : std::nullopt;
}

}  // namespace

RanOn place_of(const StageTrace& trace) {
  if (has(trace.results, 0)) return RanOn::kCpu;
  if (trace.makes_view) return RanOn::kDevice;
  const Flow flow(trace);
  if (!flow.device_worked) return RanOn::kCpu;
  const bool host_finished =
      trace.results.empty()
          ? flow.host_read_operand
          : std::any_of(trace.results.begin(), trace.results.end(), [&](uint64_t result) {
              return flow.host_wrote_last.count(result) != 0 && flow.host_wrote_last.at(result);
            });
  if (!host_finished) return flow.host_fed_device ? RanOn::kMixed : RanOn::kDevice;
  const bool started_again = flow.host_read_operand || trace.has_failed;
  return started_again && !flow.host_read_device_work ? RanOn::kCpu : RanOn::kMixed;
}

void infer_buffers(StageTrace& trace) {
  std::set<uint64_t> touched;
  for (const Record& record : trace.records) {
    const uint64_t buffer = record.buffers[0];
    if (!is_call(record)) continue;
    if (record.computes()) touched.insert(record.buffers.begin(), record.buffers.end());
    if (record.to_host() && touched.count(buffer) == 0) trace.operands.push_back(buffer);
    if (record.to_device() && !trace.operands.empty() && is_image_sized(trace, record.bytes))
      trace.results.push_back(buffer);
  }
}

result::Observation summarise(const std::vector<StageTrace>& iterations) {
  result::Observation total;
  const auto counts = {
      &total.bytes_to_host, &total.bytes_to_device, &total.bytes_mapped, &total.image_bytes_to_host,
      &total.allocations,   &total.allocated_bytes, &total.waits};
  for (auto* count : counts) *count = 0;
  total.kernels.emplace();
  total.data_bytes = iterations.front().data_bytes;
  total.ran_on = place_of(iterations.front());
  std::vector<Tally> tallies;
  for (const StageTrace& trace : iterations) {
    if (place_of(trace) != total.ran_on) total.ran_on = RanOn::kMixed;
    for (const Record& record : trace.records) {
      if (is_call(record)) count_call(trace, record, total);
    }
    tallies.push_back(time_calls(trace));
  }
  for (auto* count : counts) **count /= static_cast<double>(iterations.size());
  for (result::Kernel& kernel : *total.kernels) {
    kernel.count /= static_cast<double>(iterations.size());
    kernel.device_ms = median_ms(tallies, [&](const Tally& tally) {
      return tally.kernel_ms.count(kernel.name) != 0 ? std::optional(tally.kernel_ms.at(kernel.name))
                                                     : std::nullopt;
    });
  }
  total.device_ms = median_ms(tallies, std::mem_fn(&Tally::device_ms));
  total.transfer_ms = median_ms(tallies, std::mem_fn(&Tally::transfer_ms));
  total.allocation_ms = median_ms(tallies, std::mem_fn(&Tally::allocation_ms));
  return total;
}

std::vector<double> times_without_transfers(const std::vector<StageTrace>& iterations) {
  std::vector<double> times;
  for (const StageTrace& trace : iterations) {
    const auto transfer_ms = time_calls(trace).transfer_ms;
    if (transfer_ms > 0 && transfer_ms < trace.wall_ms)
      times.push_back(rounded_ms(trace.wall_ms - *transfer_ms));
  }
  return times;
}

}  // namespace tapibench::observe
