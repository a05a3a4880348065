// Gives an exported class new values of its arguments in each call.
#include "steered.hpp"

#include "expect.hpp"

namespace {

struct Outputs {
  cv::Mat edges, even, part, average;
};

template <class Call>
bool is_refused(Call call) {
  try {
    call();
  } catch (const cv::Exception&) {
    return true;
  }
  return false;
}

}  // namespace

int main() {
  Steered steered;
  const cv::Ptr<cv::CLAHE> clahe = cv::createCLAHE();
  Outputs got, by_reference, expected;
  expected.average = cv::Mat::zeros(120, 160, CV_32F);
  for (int i = 1; i < 4; ++i) {
    cv::Mat frame, lighter;
    cv::blur(noise(160, 120, CV_8U, i), frame, {3, 3});
    const cv::Matx23f shift(1, 0, static_cast<float>(i), 0, 1, 2);
    const double rate = 0.25 * i;
    const auto run = [&](cv::Rect window) {
      steered(on_device(frame), 20 * i, rate, 9 * i, {30 * i, 50}, window, shift, got.edges, got.even,
              got.part, got.average);
    };
    const auto run_reference = [&](cv::Rect window) {
      steered.reference(frame, 20 * i, rate, 9 * i, {30 * i, 50}, window, shift, by_reference.edges,
                        by_reference.even, by_reference.part, by_reference.average);
    };
    for (const cv::Rect& wrong : {cv::Rect(150, 0, 32, 16), cv::Rect(0, 0, 31, 16)})
      EXPECT(is_refused([&] { run(wrong); }) && is_refused([&] { run_reference(wrong); }));
    const cv::Rect window(41 * i, 7 * i, 32, 16);
    run(window);
    run_reference(window);

    cv::accumulateWeighted(frame, expected.average, rate);
    cv::Canny(frame, expected.edges, 20 * i, 60 * i);
    cv::add(frame, 9 * i, lighter);
    cv::circle(lighter, {30 * i, 50}, 9, 20 * i);
    cv::warpAffine(lighter.clone(), lighter, shift, frame.size());
    clahe->setClipLimit(8 * rate);
    clahe->apply(lighter, expected.even);
    cv::blur(frame(window), expected.part, {5, 5});
    EXPECT(gap(got.edges, expected.edges) == 0 && gap(by_reference.edges, expected.edges) == 0);
    for (const Outputs* outputs : {&got, &by_reference}) {
      const double steps = outputs == &got ? 1 : 0;  // OpenCV's own kernels round otherwise.
      EXPECT(gap(outputs->even, expected.even) <= steps);
      EXPECT(gap(outputs->part, ~expected.part) == 0 && gap(outputs->average, expected.average) < 1e-4);
    }
  }
  std::cout << "done\n";
}
