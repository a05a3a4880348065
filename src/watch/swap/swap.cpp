#include "watch/swap/swap.hpp"

#include "runtime/frame.hpp"
#include "runtime/program_text.hpp"

namespace tapibench::accelerate {

namespace {

using As = Answer::Input::As;

/// The program's set-up runs again when these change.
std::vector<double> sides_of(const Values& values) {
  std::vector<double> sides;
  for (const Value& value : values) {
    if (value.is_picture() && value.is_read) sides.insert(sides.end(), {1.0 * value.cols, 1.0 * value.rows});
  }
  return sides;
}

void give_input(runtime::Frame& frame, size_t input, As as, const Value& value, Image& image) {
  if (as == As::kImage) frame.image(input, image.array());
  if (as == As::kMatrix)
    frame.matrix(input, runtime::matrix_argument(image.mat, "matrix", value.cols, value.rows));
  if (as != As::kNumbers) return;
  std::vector<double> numbers = value.numbers();
  numbers.resize(std::max(numbers.size(), kNumbersOfScalar));
  frame.numbers(input, numbers);
}

Image blank_image(const Value& value) {
  Image image;
  image.is_umat = value.form == Value::Form::kUMat;
  if (!value.is_image() || !value.is_read || !value.type) return image;
  cv::Mat pixels = cv::Mat::zeros(value.rows, value.cols, *value.type);
  if (!value.is_picture())
    cv::Mat(value.numbers(), true).reshape(pixels.channels(), value.rows).convertTo(pixels, pixels.depth());
  pixels.copyTo(image.array());
  return image;
}

}  // namespace

cv::Mat Image::fetch() const {
  if (!is_umat) return mat;
  cv::Mat pixels;
  umat.copyTo(pixels);
  return pixels;
}

Swap::Swap(const Answer& answer)
    : answer_(answer),
      session_(
          std::make_unique<runtime::Session>(std::vector{runtime::load({answer.program, answer.sources})})) {
  // The worker has built the source. A saved binary would be untried, and two runs at once can leave one that
  // crashes PoCL.
  session_->build_kernels(0, runtime::Binaries::kNotKept);
}

Swap::~Swap() = default;

void Swap::run(const Values& values, std::vector<Image>& images, Results& results) {
  const std::vector<Answer::Input>& inputs = answer_.inputs;
  const std::vector<Answer::Output>& outputs = answer_.outputs;
  runtime::Frame frame(*session_, 0, nullptr);
  for (size_t i = 0; i < inputs.size(); ++i)
    give_input(frame, i, inputs[i].as, values[inputs[i].value], images[inputs[i].value]);
  frame.begin(sides_of(values));
  for (size_t i = 0; i < inputs.size(); ++i) {
    Image& image = images[inputs[i].value];
    if (inputs[i].as == As::kConstant && frame.needs_contents()) frame.content(i, image.mat);
    if (inputs[i].as == As::kEarlierOutput) frame.earlier_output(i, image.array());
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].value) frame.output(i, results.images[i].array());
  }
  frame.run(nullptr);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].value) {
      frame.deliver(i, results.images[i].array());
    } else {
      results.numbers = frame.output_numbers(i);
    }
  }
  frame.end();
}

void Swap::rehearse(const Values& values) {
  std::vector<Image> images;
  for (const Value& value : values) images.push_back(blank_image(value));
  Results results = fresh_results(answer_, values);
  run(values, images, results);
  runtime::backend().finish();
}

size_t Swap::bytes_on_device() const { return session_->bytes_on_device(); }

Results fresh_results(const Answer& answer, const Values& values) {
  Results results;
  for (const Answer::Output& output : answer.outputs) {
    const Value::Form form = output.value ? values[*output.value].form : Value::Form::kNone;
    results.images.emplace_back().is_umat = form == Value::Form::kUMat || form == Value::Form::kUMats;
  }
  return results;
}

}  // namespace tapibench::accelerate
