#include "harness/protocol/job.hpp"

#include <opencv2/core/hal/interface.h>

#include <algorithm>

#include "result/fields.hpp"

namespace tapibench::ops {
const Names& names_of(Term::Does /*does*/) {
  static const Names names = {"number",   "element", "channel", "side", "negate", "round",
                              "floor",    "ceil",    "sqrt",    "abs",  "add",    "subtract",
                              "multiply", "divide",  "min",     "max"};
  return names;
}
TAPIBENCH_FIELDS(Term, does, number, buffer, element)
}  // namespace tapibench::ops

namespace tapibench::spec {
TAPIBENCH_FIELDS(Frames, rows, cols, type, count, offset)
TAPIBENCH_FIELDS(Shape, cols, rows, type)
TAPIBENCH_FIELDS(Shapes, inputs, results)
TAPIBENCH_FIELDS(Sizing::Side, input, is_height)
TAPIBENCH_FIELDS(Sizing::Numbers, stage, is_of_same_as, is_operand, index, formulas)
TAPIBENCH_FIELDS(Sizing, sides, inputs, numbers)
}  // namespace tapibench::spec

namespace tapibench::result {
TAPIBENCH_FIELDS(Span, name, category, track, start_us, duration_us, details, is_exclusive)
}

namespace tapibench::protocol {

TAPIBENCH_FIELDS(Schedule, warmup, iterations, warmup_ms, sampling_ms, block_ms, slow_stage_blocks, brief,
                 period_ms)
TAPIBENCH_FIELDS(Job, version, task, runtime, spec, sizing, inputs, memory_bytes, lanes, device_index,
                 device_name, cuda_index, lists_cuda, threads, shapes, kernel_schedules, wanted_schedules,
                 target, peer_ways, way_number, schedule, check, observe, floor, pinned, timeline, true_clock,
                 depths, flush_caches, fallbacks, seconds, streams, frames, request, answer)
TAPIBENCH_FIELDS(StageRecord, time_ms, enqueue_ms, without_transfers_ms, first_call_ms, check, observation,
                 is_untimed)
TAPIBENCH_FIELDS(UnitRecord, first, last, skipped, generated, uncovered, why_it_ends, peer, exact, on_mat,
                 why_placed, check)
TAPIBENCH_FIELDS(LaneRecord, lane, status, error, first_call_ms, startup_ms, warmed_up, quiet, resident_ms,
                 end_to_end_ms, end_to_end_pinned_ms, streamed_ms, pinned_error, pipelined_ms, upload_ms,
                 download_ms, depth, cpu_ms, cpu_wall_ms, cpu_iterations, check_ms, stages, units, chain,
                 variants, tapped, builds, failures, peak_device_bytes)
TAPIBENCH_FIELDS(Refusal, stage, message)
TAPIBENCH_FIELDS(Fingerprint, digest, numbers)
TAPIBENCH_FIELDS(Report, version, release, survey, loaded, refusal, outputs, device_stages, shapes,
                 kernel_schedules, lanes, peak_resident_bytes, floor, true_clock, compute_ms, compute_cpu_ms,
                 memory_ms, timeline, nearby, soak, streams, error, done)

namespace {

// OpenCV 5 packs a type's depth and channels in other bits than 4, and a worker may have either. So types
// travel in a packing of their own.
constexpr int kDepths = 100;
int packed(int type) { return type < 0 ? type : CV_MAT_DEPTH(type) + kDepths * (type >> CV_CN_SHIFT); }
int unpacked(int type) { return type < 0 ? type : CV_MAKETYPE(type % kDepths, type / kDepths + 1); }

void convert_types(spec::Shapes& shapes, int (*convert)(int)) {
  for (spec::Shape& shape : shapes.inputs) shape.type = convert(shape.type);
  for (auto& results : shapes.results) {
    for (spec::Shape& shape : results) shape.type = convert(shape.type);
  }
}

template <class Message>
Message decode_message(const std::string& text) {
  const codec::Json json = codec::Json::parse(text);
  Message message;
  message.version = json.value("version", 0);
  if (message.version != kVersion) return message;
  codec::decode(json, message);
  convert_types(message.shapes, unpacked);
  return message;
}

template <class Message>
std::string encode_message(Message& message) {
  message.version = kVersion;
  convert_types(message.shapes, packed);
  return codec::compact(codec::encode(message));
}

}  // namespace

const Names& names_of(Phase /*phase*/) {
  static const Names names = {"starting",
                              "opening the device",
                              "choosing a schedule",
                              "making the first call",
                              "checking",
                              "warming up",
                              "sampling",
                              "checking the device's clock",
                              "measuring the floor",
                              "observing",
                              "trying nearby calls",
                              "soaking",
                              "running streams",
                              "submitting frames"};
  return names;
}

const Names& names_of(Task /*task*/) {
  static const Names names = {"survey", "trial",   "measure", "check-clock", "schedule",  "probe",
                              "soak",   "streams", "replay",  "turns",       "open-peer", "rehearse"};
  return names;
}

bool Fingerprint::operator==(const Fingerprint& other) const {
  const auto close = [](double a, double b) { return std::abs(a - b) <= 1e-12 * std::abs(a); };
  return digest == other.digest &&
         std::equal(numbers.begin(), numbers.end(), other.numbers.begin(), other.numbers.end(), close);
}

std::string encode(Job job) {
  for (spec::Frames& input : job.inputs) input.type = packed(input.type);
  return encode_message(job);
}

Job decode_job(const std::string& text) {
  Job job = decode_message<Job>(text);
  for (spec::Frames& input : job.inputs) input.type = unpacked(input.type);
  return job;
}

std::string encode(const compiler::Schedule& schedule) { return codec::compact(codec::encode(schedule)); }

std::optional<compiler::Schedule> decode_schedule(const std::string& text) {
  compiler::Schedule schedule;
  try {
    codec::decode(codec::Json::parse(text, nullptr, false), schedule);
  } catch (const codec::Misfit&) {
    return std::nullopt;
  }
  return schedule;
}

std::string encode(Report report) { return encode_message(report) + "\n"; }

std::optional<Report> decode_last_report(const std::string& lines) {
  const size_t end = lines.rfind('\n');
  if (end == std::string::npos) return std::nullopt;
  const size_t start = lines.rfind('\n', end - 1) + 1;
  return decode_message<Report>(lines.substr(start, end - start));
}

}  // namespace tapibench::protocol
