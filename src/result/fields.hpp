#pragma once

// The JSON fields of each result struct. Like the codec, this is only for source files that convert.

#include "core/base/codec.hpp"
#include "result/result.hpp"

namespace tapibench::device {

TAPIBENCH_FIELDS(Info, index, name, type, vendor, driver, version, platform, compute_units, clock_mhz,
                 memory_bytes, max_allocation_bytes, local_memory_bytes, max_work_group_size, unified_memory,
                 double_precision, fused_multiply_add, dedicated_local_memory, vector_bytes, group_registers,
                 problem, api, cuda_index)
TAPIBENCH_FIELDS(Throttling, quota_stall_ms, thermal_events, cooling, stolen_share)
TAPIBENCH_FIELDS(Survey, devices, problem, cuda_problem)
TAPIBENCH_FIELDS(Abilities, lanes, missing_lanes)
TAPIBENCH_FIELDS(Devfreq, name, governor, min_hz, max_hz)
TAPIBENCH_FIELDS(Host, name, os, architecture, cpu, cores, governor, memory_bytes, devfreq)
TAPIBENCH_FIELDS(OpenCv, version, build_type, threads, parallel_framework, simd, opencl, settings)
TAPIBENCH_FIELDS(Loaded, opencv, opencv_library, driver_libraries, libraries)

}  // namespace tapibench::device

namespace tapibench::compiler {
TAPIBENCH_FIELDS(TileConfig, group_size, tile_width, block_pixels, block_width, most_recompute, lanes, rows,
                 slides)
TAPIBENCH_FIELDS(Traits, has_fma, is_cpu, is_cuda)
TAPIBENCH_FIELDS(KernelFailure, stage, kernel, in_build, message)
TAPIBENCH_FIELDS(Placement, call, on_mat, reason)
// The format has other names for two members.
template <class Self, class Visit>
void visit_fields(const KernelChoice* /*type*/, Self& self, Visit visit) {
  visit("first", self.first);
  visit("last", self.last);
  visit("style", self.config);
}
template <class Self, class Visit>
void visit_fields(const Schedule* /*type*/, Self& self, Visit visit) {
  visit("origin", self.origin);
  visit("kernels", self.kernels);
  visit("calls", self.calls);
  visit("doubles", self.doubles);
  visit("traits", self.traits);
  visit("setbacks", self.failures);
  visit("placements", self.placements);
}
}  // namespace tapibench::compiler

namespace tapibench::result {

TAPIBENCH_FIELDS(Timing, median_ms, low_ms, high_ms, min_ms, p95_ms, samples_ms)
TAPIBENCH_FIELDS(Speedup, ratio, low, high)
TAPIBENCH_FIELDS(Check, status, max_abs_diff, mismatch_fraction, allowed_fraction, detail, trivial,
                 distance_px, overlap)
TAPIBENCH_FIELDS(NearbyCall, parameter, value, same_output, is_largest, max_abs_diff)
TAPIBENCH_FIELDS(Nearby, tried, on_device)
TAPIBENCH_FIELDS(ChainDifference, output, max_abs_diff, differing_fraction, scalar)
TAPIBENCH_FIELDS(Kernel, name, count, device_ms, global_size, local_size)
#define TAPIBENCH_OBSERVED                                                                        \
  ran_on, kernels, bytes_to_host, bytes_to_device, bytes_mapped, image_bytes_to_host, data_bytes, \
      allocations, allocated_bytes, waits, device_ms, transfer_ms, allocation_ms, aliased_kernel
TAPIBENCH_FIELDS(Observation, TAPIBENCH_OBSERVED)
TAPIBENCH_FIELDS(Build, stage, kernels, time_ms, cache_hit)
TAPIBENCH_FIELDS(Failure, stage, call, error, kernel, count, while_timing, bytes, local_size,
                 work_group_limit, log)
TAPIBENCH_FIELDS(PeerCall, calls, differences, tried_ms)
TAPIBENCH_FIELDS(Stage, name, op, once, in_place, placed_on_cpu, generated, exact, uncovered, placed,
                 why_placed, allow, time, without_transfers, enqueue_ms, first_call_ms, speedup, check,
                 floor_ms, nearby, peer, TAPIBENCH_OBSERVED)
TAPIBENCH_FIELDS(Group, stages, time, kernels, device_ms, check, why_it_ends)
TAPIBENCH_FIELDS(Variant, name, stages, time, max_abs_diff, differing_fraction)
TAPIBENCH_FIELDS(Crossover, id, param, lane, figure, verdict, below, above)
TAPIBENCH_FIELDS(LaneError, stage, message)
TAPIBENCH_FIELDS(LaneSpeedup, resident, end_to_end)
TAPIBENCH_FIELDS(SoakSample, time_s, iterations, host_bytes, device_bytes, median_ms)
TAPIBENCH_FIELDS(StageGrowth, stage, host_bytes, device_bytes)
TAPIBENCH_FIELDS(Soak, samples, host_bytes_per_iteration, device_bytes_per_iteration, slowdown, host_grows,
                 device_grows, stages)
TAPIBENCH_FIELDS(StepTime, step, alone_ms, together_ms)
TAPIBENCH_FIELDS(Streams, count, frames_per_s, latency, alone_frames_per_s, own_queues_frames_per_s, cpu_load,
                 steps, check)
TAPIBENCH_FIELDS(Lane, status, error, warmed_up, settled, quiet, resident, end_to_end, end_to_end_pinned,
                 streamed, pinned_error, pipelined, pipelined_depth, upload, download, first_call_ms,
                 startup_ms, cpu_ms, cpu_load, peak_device_bytes, speedup, speedup_over, host_memory,
                 schedule, stages, groups, chain, variants, builds, failures, unobserved, untimed_stage, soak,
                 streams)
TAPIBENCH_FIELDS(Finding, code, lane, stage, message, cost_ms, evidence)
TAPIBENCH_FIELDS(Floor, launch_ms, copy_gb_per_s, upload_gb_per_s, download_gb_per_s)
TAPIBENCH_FIELDS(Calibration, compute, memory, compute_cpu)
TAPIBENCH_FIELDS(Case, id, pipeline, params, spec, peak_worker_bytes, duration_s, floor, true_device_clock,
                 calibration, throttling, lanes, findings)
TAPIBENCH_FIELDS(Tool, name, version, build_type)
TAPIBENCH_FIELDS(Settings, processes, warmup, iterations, threads, quick, cold, tap, timeout_s, fail_on, fps,
                 deadline_ms, schedule, target, soak_s, streams, flush_caches, any_size)
TAPIBENCH_FIELDS(Result, schema, label, started, duration_s, interrupted, tool, settings, host, opencv,
                 device, cases, crossovers)

}  // namespace tapibench::result
