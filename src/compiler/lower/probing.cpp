#include "compiler/lower/probing.hpp"

#include <climits>
#include <deque>

#include "compiler/graph/interpreter.hpp"
#include "runtime/probe.hpp"

namespace tapibench::compiler {

namespace {

/// Rows of whole vectors, and a height that the planes of NV12 fit.
const cv::Size kProbeSize(64, 12);

Probe::Input noise_for(int buffer, cv::Size size, int type, std::optional<Range> wanted = {}) {
  const Range range =
      wanted.value_or(CV_MAT_DEPTH(type) == CV_32F ? Range{0, 1} : range_of_depth(CV_MAT_DEPTH(type)));
  return {runtime::noise(size.height, size.width, type, buffer, range.low, range.high),
          std::pair(range.low, range.high)};
}

cv::Mat run_on_mat(const spec::Stage& stage, const Probe& probe) {
  // These own what the call's slots point to.
  std::map<int, cv::Mat> buffers;
  std::deque<cv::Mat> images;
  std::deque<cv::Scalar> scalars;
  for (const auto& [buffer, input] : probe.inputs) buffers[buffer] = input.pixels.clone();
  ops::Call call(*stage.op, probe.values);
  for (const ops::Value& operand : stage.operands) {
    if (operand.buffer >= 0) {
      call.operands.push_back({&buffers.at(operand.buffer)});
    } else {
      call.operands.push_back({nullptr, nullptr, &scalars.emplace_back()});
      std::copy(operand.numbers.begin(), operand.numbers.end(), scalars.back().val);
    }
  }
  for (size_t i = 0; i < probe.values.size(); ++i) {
    const ops::Param& param = stage.op->params[i];
    if (param.is_array() && !probe.values[i].is_none())
      call.arrays[i] = {&images.emplace_back(ops::literal(param, probe.values[i]))};
  }
  call.results = {{probe.updates ? &buffers.at(stage.results[0]) : &images.emplace_back()}};
  try {
    call.run();
  } catch (const cv::Exception& error) {
    throw Uncovered{"a call that this OpenCV refuses on a tiny image (" + error.err + ")"};
  }
  return *call.results[0].mat;
}

double largest_finite(const cv::Mat& image) {
  double largest = 0;
  for (const double value : runtime::samples_of(image, 1)) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

double tolerance_for(const ops::Op& op, const Probe& probe) {
  if (probe.result.depth() != CV_32F) return op.tolerance.steps;
  double scale = largest_finite(probe.result);
  for (const auto& input : probe.inputs) scale = std::max(scale, largest_finite(input.second.pixels));
  return op.tolerance.relative * scale;
}

/// Sets the probe's result, which has the shape of `like`, and what it allows.
void run_on_kernels(const Rule& rule, spec::Stage stage, size_t variant, const cv::Mat& like, Probe& probe) {
  stage.values = probe.values;
  Ir ir;
  const std::vector<Shape> shapes = {{like.cols, like.rows, like.type()}};
  StageBuilder builder(ir, 0, stage, shapes);
  std::map<int, cv::Mat> given;
  for (const auto& [buffer, input] : probe.inputs) {
    builder.buffers[buffer] =
        builder.declare("input", Func::Kind::kGiven, input.pixels.size(), input.pixels.type());
    given[builder.buffers[buffer].func] = input.pixels;
  }
  if (probe.updates) builder.destination = builder.buffers.at(stage.results[0]);
  builder.variant = variant;
  rule.lower(builder);
  probe.result = interpret(ir, given, builder.results[0]);
  probe.allowed = builder.facts().exact ? 0 : tolerance_for(*stage.op, probe);
}

}  // namespace

Probe bare_probe(const StageBuilder& s) {
  Probe probe{s.declared.values};
  for (size_t i = 0; i < probe.values.size(); ++i) {
    const ops::Param& param = s.declared.op->params[i];
    if (param.is_on_device()) probe.values[i] = {};
    if (probe.values[i].buffer < 0) continue;
    const cv::Mat matrix = s.matrix(param.name.c_str());
    const cv::Mat_<double> numbers = matrix.clone();
    probe.values[i] = {{numbers.begin(), numbers.end()}, matrix.rows};
  }
  return probe;
}

void give_noise(Probe& probe, const StageBuilder& s, size_t operand, cv::Size size,
                std::optional<Range> range) {
  const int buffer = s.declared.operands[operand].buffer;
  probe.inputs[buffer] = noise_for(buffer, size, s.func(s.image(operand)).type, range);
}

void set_parameter(Probe& probe, const StageBuilder& s, const char* name, std::vector<double> numbers,
                   int rows) {
  probe.values.at(s.declared.op->find(name)) = {std::move(numbers), rows};
}

std::vector<Probe> default_probes(const StageBuilder& s) {
  const ops::Tolerance& tolerance = s.declared.op->tolerance;
  if (tolerance.steps == 0 && tolerance.relative == 0) return {};
  Probe probe = bare_probe(s);
  if (s.tabulated) {
    probe.inputs[s.declared.operands[s.tabulated->first].buffer] = {s.tabulated->second};
    probe.is_whole = true;
    return {probe};
  }
  const cv::Size first = s.image(s.is_image(0) ? 0 : 1).size();
  for (size_t i = 0; i < s.declared.operands.size(); ++i) {
    // An operand of another size than the first is a plane of chroma.
    if (s.is_image(i)) give_noise(probe, s, i, s.image(i).size() == first ? kProbeSize : kProbeSize / 2);
  }
  probe.updates = s.declared.op->changed_operand() >= 0;
  const int result = s.declared.results[0];
  if (probe.updates) probe.inputs[result] = noise_for(result, kProbeSize, s.shapes[0].type);
  return {probe};
}

Fit fit_to_opencv(const Rule& rule, const StageBuilder& s) {
  std::vector<Probe> probes = rule.probes(s);
  std::vector<cv::Mat> wanted;
  for (const Probe& probe : probes) wanted.push_back(run_on_mat(s.declared, probe));
  std::optional<Fit> best;
  int fewest_differing = INT_MAX;
  for (size_t variant = 0; variant < s.variants && fewest_differing > 0; ++variant) {
    int differing = 0;
    int beyond_claim = 0;
    for (size_t i = 0; i < probes.size(); ++i) {
      run_on_kernels(rule, s.declared, variant, wanted[i], probes[i]);
      const std::vector<double> ours = runtime::samples_of(probes[i].result, 1);
      const std::vector<double> theirs = runtime::samples_of(wanted[i], 1);
      differing += runtime::count_apart(ours, theirs, 0);
      beyond_claim += runtime::count_apart(ours, theirs, probes[i].allowed);
    }
    if (beyond_claim > 0 || differing >= fewest_differing) continue;
    best = {variant, probes};
    fewest_differing = differing;
  }
  if (!best) throw Uncovered{"this OpenCV's arithmetic for " + s.declared.op->name};
  return *best;
}

}  // namespace tapibench::compiler
