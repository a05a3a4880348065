#include "watch/swap/exchange.hpp"

#include <fmt/format.h>

#include <cstring>
#include <tuple>

#include "core/base/codec.hpp"

namespace tapibench::ops {
const Names& names_of(Tolerance::Scale /*scale*/) {
  static const Names names = {"element", "output", "data", "total"};
  return names;
}
TAPIBENCH_FIELDS(Tolerance, steps, relative, scale, perimeter_share, exact_on_integers, share, pixels,
                 overlap)
}  // namespace tapibench::ops

namespace tapibench::accelerate {

const Names& names_of(Value::Form /*form*/) {
  static const Names names = {"none", "numbers", "text", "Mat", "UMat", "Mats", "UMats", "pointer"};
  return names;
}
const Names& names_of(Answer::Input::As /*as*/) {
  static const Names names = {"image", "numbers", "matrix", "constant", "earlier output"};
  return names;
}
TAPIBENCH_FIELDS(Value, argument, form, is_read, is_written, type, rows, cols, has_fixed_size, has_fixed_type,
                 is_roi, has_gaps, sized_like, same_as, content)
TAPIBENCH_FIELDS(Freedom, contents, sizes)
TAPIBENCH_FIELDS(Request, function, parameters, values, varying, device, build, cuda_index)
TAPIBENCH_FIELDS(Answer::Input, as, value)
TAPIBENCH_FIELDS(Answer::Output, value, item)
TAPIBENCH_FIELDS(Answer, status, reason, freedom, is_for_any_call, key, before_ms, after_ms, cuda_index,
                 program, sources, inputs, outputs, is_exact, tolerance)

namespace {

auto structure_of(const Value& value) {
  return std::tuple(value.argument, value.form, value.type, value.has_fixed_size, value.has_fixed_type,
                    value.is_roi, value.has_gaps, value.sized_like, value.same_as, value.content.size());
}

template <class Message>
std::optional<Message> decode_message(const std::string& text) {
  Message message;
  try {
    codec::decode(codec::Json::parse(text, nullptr, false), message);
  } catch (const codec::Misfit&) {
    return std::nullopt;
  }
  return message;
}

}  // namespace

std::vector<double> Value::numbers() const {
  std::vector<double> all(content.size());
  if (!all.empty()) std::memcpy(all.data(), content.data(), all.size() * sizeof(double));
  return all;
}

std::optional<Freedom> difference_between(const Values& a, const Values& b) {
  if (a.size() != b.size()) return std::nullopt;
  Freedom needed;
  for (size_t i = 0; i < a.size(); ++i) {
    const bool has_other_size = a[i].rows != b[i].rows || a[i].cols != b[i].cols;
    if (structure_of(a[i]) != structure_of(b[i]) || (has_other_size && !a[i].is_picture()))
      return std::nullopt;
    if (has_other_size) needed.sizes = true;
    if (a[i].content != b[i].content) needed.add_content(i);
  }
  return needed;
}

bool is_on_umat(const Values& values) {
  const auto is_umat = [](const Value& value) {
    return value.form == Value::Form::kUMat || value.form == Value::Form::kUMats;
  };
  const auto is_output = [](const Value& value) {
    return value.is_written && value.form != Value::Form::kNone && value.form != Value::Form::kPointer;
  };
  if (std::none_of(values.begin(), values.end(), is_output))
    return std::any_of(values.begin(), values.end(), is_umat);
  return std::all_of(values.begin(), values.end(),
                     [&](const Value& value) { return !is_output(value) || is_umat(value); });
}

std::string describe_input(const Values& values) {
  const Value* largest = nullptr;
  for (const Value& value : values) {
    const auto pixels = [](const Value& image) { return int64_t{image.rows} * image.cols; };
    if (value.is_image() && value.is_read && (largest == nullptr || pixels(value) > pixels(*largest)))
      largest = &value;
  }
  if (largest == nullptr || !largest->type) return "";
  return fmt::format("{} {}x{} {}", largest->form == Value::Form::kMat ? "Mat" : "UMat", largest->cols,
                     largest->rows, ops::type_name(*largest->type));
}

std::string encode(const Request& request) { return codec::compact(codec::encode(request)); }
std::string encode(const Answer& answer) { return codec::compact(codec::encode(answer)); }
std::optional<Request> decode_request(const std::string& text) { return decode_message<Request>(text); }
std::optional<Answer> decode_answer(const std::string& text) { return decode_message<Answer>(text); }

}  // namespace tapibench::accelerate
