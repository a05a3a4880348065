#include "compiler/lower/probing.hpp"

#include <deque>

#include "compiler/graph/interpreter.hpp"
#include "pipeline/ops/call.hpp"
#include "pipeline/ops/helpers.hpp"
#include "runtime/probe.hpp"

namespace tapibench::compiler {

namespace {

/// Rows of whole vectors, and a height that the planes of NV12 fit.
const cv::Size kProbeSize(64, 12);
/// Stands for a number that each call brings. Its products with the 256 levels fall next to many halves,
/// where the precision of the product decides how it rounds.
constexpr double kAnyNumber = 0.7;

Probe::Operand noise_for(size_t place, cv::Size size, int type, std::optional<Range> wanted = {}) {
  const Range range =
      wanted.value_or(CV_MAT_DEPTH(type) == CV_32F ? Range{0, 1} : range_of_depth(CV_MAT_DEPTH(type)));
  return {runtime::noise(size.height, size.width, type, static_cast<int>(place), range.low, range.high),
          std::pair(range.low, range.high)};
}

std::vector<double> constants_for(const std::vector<Expr>& numbers) {
  std::vector<double> constants;
  for (const Expr& number : numbers)
    constants.push_back(number.varies() <= Varies::kWithSize ? number.typical() : kAnyNumber);
  return constants;
}

std::vector<Expr> as_expressions(const std::vector<double>& numbers) {
  std::vector<Expr> expressions;
  for (const double number : numbers) expressions.push_back(float64(number));
  return expressions;
}

double largest_finite(const cv::Mat& image) {
  double largest = 0;
  for (const double value : image.empty() ? std::vector<double>{} : runtime::samples_of(image, 1)) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

double tolerance_for(const ops::Op& op, const Probe& probe) {
  if (probe.result.depth() != CV_32F) return op.tolerance.steps;
  double scale = largest_finite(probe.result);
  for (const Probe::Operand& operand : probe.operands)
    scale = std::max(scale, largest_finite(operand.pixels));
  if (probe.earlier) scale = std::max(scale, largest_finite(probe.earlier->pixels));
  return op.tolerance.relative * scale;
}

/// Sets the probe's result, which has the shape of `like`, and what it allows. A view's value is its func.
void run_on_kernels(const Rule& rule, const CallBuilder& original, size_t variant, const cv::Mat& like,
                    Probe& probe) {
  Ir ir;
  ir.pool = std::make_shared<ExprPool>();
  ir.reference = original.reference();
  std::map<int, cv::Mat> given;
  const auto declare = [&](const cv::Mat& pixels) {
    const Image image = Builder(ir, -1).declare("input", Func::Kind::kGiven, pixels.size(), pixels.type());
    given[image.func] = pixels;
    return image;
  };
  Call call{original.declared.name, original.declared.op};
  for (const Probe::Operand& operand : probe.operands) {
    const Image image = operand.pixels.empty() ? Image{} : declare(operand.pixels);
    call.operands.push_back({{image.func, image.box}, as_expressions(operand.numbers)});
  }
  for (size_t i = 0; i < probe.values.size(); ++i) {
    const ops::Param& param = call.op->params[i];
    const ops::Value& value = probe.values[i];
    Argument& argument =
        call.parameters.emplace_back(Argument{{}, as_expressions(value.numbers), value.rows});
    if (!param.is_array() || value.is_none()) continue;
    const cv::Mat literal = ops::literal(param, value);
    argument.numbers = as_expressions(runtime::samples_of(literal, 1));
    argument.depth = literal.depth();
  }
  CallBuilder builder(ir, 0, false, call, {{like.size(), like.type()}}, [](const View& view) {
    return Image{view.value, view.box};
  });
  if (probe.earlier) builder.overwritten[0] = declare(probe.earlier->pixels);
  builder.has_varying_numbers = original.has_varying_numbers;
  builder.prefers_exact = original.prefers_exact;
  builder.variant = variant;
  rule.lower(builder);
  probe.result = interpret(ir, given, builder.results[0]);
  probe.allowed = builder.facts().exact ? 0 : tolerance_for(*call.op, probe);
}

cv::Mat run_on_linked_opencv(const ops::Op& op, const Probe& probe) {
  // These own what the call's slots point to.
  std::deque<cv::Mat> images;
  std::deque<cv::Scalar> scalars;
  ops::Call call(op, probe.values);
  for (const Probe::Operand& operand : probe.operands) {
    if (operand.pixels.empty()) {
      call.operands.push_back(
          {nullptr, nullptr, &scalars.emplace_back(ops::helpers::scalar_of(operand.numbers))});
    } else {
      call.operands.push_back({&images.emplace_back(operand.pixels)});
    }
  }
  for (size_t i = 0; i < probe.values.size(); ++i) {
    if (op.params[i].is_array() && !probe.values[i].is_none())
      call.arrays[i] = {&images.emplace_back(ops::literal(op.params[i], probe.values[i]))};
  }
  cv::Mat result = probe.earlier ? probe.earlier->pixels.clone() : cv::Mat();
  call.results = {{&result}};
  call.run();
  return result;
}

}  // namespace

cv::Mat run_on_mat(const CallBuilder& s, const Probe& probe) {
  try {
    const std::optional<cv::Mat> of_reference =
        s.reference() ? s.reference()(*s.declared.op, probe) : std::nullopt;
    return of_reference ? *of_reference : run_on_linked_opencv(*s.declared.op, probe);
  } catch (const cv::Exception& error) {
    throw Uncovered{"a call that this OpenCV refuses on a tiny image (" + error.err + ")"};
  }
}

Probe bare_probe(const CallBuilder& s) {
  Probe probe;
  for (const Argument& operand : s.declared.operands)
    probe.operands.push_back(
        {{}, {}, operand.is_image() ? std::vector<double>{} : constants_for(operand.numbers)});
  for (size_t i = 0; i < s.declared.parameters.size(); ++i) {
    const Argument& argument = s.declared.parameters[i];
    ops::Value& value = probe.values.emplace_back();
    if (s.declared.op->params[i].is_on_device()) continue;
    value = {constants_for(argument.numbers), argument.rows};
    const cv::Size size = argument.image.box.size.typical();
    if (argument.is_image() && argument.numbers.empty())
      value = {std::vector<double>(size.area(), kAnyNumber), size.height};
  }
  return probe;
}

void give_noise(Probe& probe, const CallBuilder& s, size_t operand, cv::Size size,
                std::optional<Range> range) {
  probe.operands[operand] = noise_for(operand, size, s.func(s.image(operand)).type, range);
}

void set_parameter(Probe& probe, const CallBuilder& s, const char* name, std::vector<double> numbers,
                   int rows) {
  probe.values.at(s.declared.op->find(name)) = {std::move(numbers), rows};
}

cv::Mat all_levels(const CallBuilder& s, size_t operand) {
  cv::Mat levels(1, 256, s.func(s.image(operand)).type);
  for (int level = 0; level < levels.cols; ++level) levels.col(level) = cv::Scalar::all(level);
  return levels;
}

std::vector<Probe> default_probes(const CallBuilder& s) {
  const ops::Tolerance& tolerance = s.declared.op->tolerance;
  if (tolerance.steps == 0 && tolerance.relative == 0) return {};
  Probe probe = bare_probe(s);
  if (s.tabulated_operand) {
    probe.operands[*s.tabulated_operand] = {all_levels(s, *s.tabulated_operand)};
    probe.is_whole = true;
    return {probe};
  }
  for (size_t i = 0; i < probe.operands.size(); ++i) {
    const bool is_chroma_plane = i == 1 && s.declared.op->name == "cvtColorTwoPlane";
    if (s.is_image(i)) give_noise(probe, s, i, is_chroma_plane ? kProbeSize / 2 : kProbeSize);
  }
  if (s.declared.op->changed_operand() >= 0)
    probe.earlier = noise_for(probe.operands.size(), kProbeSize, s.shapes[0].type);
  return {probe};
}

Fit fit_to_opencv(const Rule& rule, const CallBuilder& s) {
  std::vector<Probe> probes = rule.probes(s);
  std::vector<cv::Mat> wanted;
  for (const Probe& probe : probes) wanted.push_back(run_on_mat(s, probe));
  std::optional<Fit> best;
  int fewest_differing = INT_MAX;
  for (size_t variant = 0; variant < s.variants && fewest_differing > 0; ++variant) {
    int differing = 0;
    int beyond_claim = 0;
    for (size_t i = 0; i < probes.size(); ++i) {
      run_on_kernels(rule, s, variant, wanted[i], probes[i]);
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
