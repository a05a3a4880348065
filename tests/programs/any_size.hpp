// Calls a class that takes any size at many sizes, on Mats, UMats and ROIs, and holds it to its reference.
#pragma once

#include <functional>
#include <iostream>
#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>

// OpenCV's own pointer to the call, which this replaces to count builds.
extern int (*build_program)(void*, unsigned, const void*, const char*, void*,
                            void*) __asm__("clBuildProgram_pfn");

namespace any_size {

inline int& builds() {
  static int count = 0;
  return count;
}

// OpenCV sets its pointer in the first build.
inline void count_builds() {
  static decltype(build_program) real = nullptr;
  if (real != nullptr) return;
  real = build_program;
  build_program = [](void* program, unsigned count, const void* devices, const char* options, void* notify,
                     void* data) {
    ++builds();
    return real(program, count, devices, options, notify, data);
  };
}

struct Output {
  cv::UMat on_device;
  cv::Mat image;
  std::vector<double> numbers;

  cv::Mat content() const {
    if (!numbers.empty()) return cv::Mat(numbers, true);
    return on_device.empty() ? image : on_device.getMat(cv::ACCESS_READ).clone();
  }
};

// What a call is given. `frame` counts the calls, so that arguments can change.
struct Call {
  int frame;
  bool is_reference;
  bool on_device;
  std::vector<cv::Mat> mats;
  std::vector<cv::UMat> umats;
  std::vector<Output>& outputs;

  cv::_InputArray in(size_t i) const {
    return on_device ? cv::_InputArray(umats[i]) : cv::_InputArray(mats[i]);
  }
  cv::_OutputArray out(size_t i) const {
    return on_device ? cv::_OutputArray(outputs[i].on_device) : cv::_OutputArray(outputs[i].image);
  }
};

// How close an output must be: exactly, or only in its shape.
struct Claim {
  bool is_exact;
  bool is_exact_of_roi;
};

struct Subject {
  const char* name;
  std::vector<int> types;  // Of its inputs, which all have one size.
  std::vector<Claim> claims;
  bool has_umat_calls;  // Those may build.
  std::function<void(const Call&)> call;
};

inline std::string refusal(const Subject& subject, const Call& call) {
  try {
    subject.call(call);
    return "";
  } catch (const cv::Exception& error) {
    return error.err;
  }
}

inline bool agree(const cv::Mat& a, const cv::Mat& b, bool exactly) {
  if (a.size() != b.size() || a.type() != b.type()) return false;
  return !exactly || a.empty() || cv::norm(a, b, cv::NORM_INF) == 0;
}

// A ROI lies inside its parent, or at its corner with one row and column to spare.
inline Call call_at(const Subject& subject, int frame, cv::Size size, bool is_roi,
                    std::vector<Output>& outputs) {
  Call call{frame, false, frame % 2 == 0, {}, {}, outputs};
  cv::RNG random(frame + 1);
  for (size_t i = 0; i < subject.types.size(); ++i) {
    const bool has_parent = is_roi && (i == 0 || frame % 3 != 0);
    const bool is_inside = frame % 4 < 2;
    cv::Mat parent(size + (!has_parent ? cv::Size()
                           : is_inside ? cv::Size(53, 40)
                                       : cv::Size(1, 1)),
                   subject.types[i]);
    random.fill(parent, cv::RNG::UNIFORM, 0, parent.depth() == CV_16U ? 40000 : 256);
    if (frame % 5 == 0 && parent.depth() == CV_8U) cv::blur(parent, parent, {3, 3});
    const cv::Rect rect(has_parent && is_inside ? cv::Point(21, 17) : cv::Point(), size);
    cv::UMat on_device;
    parent.copyTo(on_device);
    call.mats.push_back(parent(rect));
    call.umats.push_back(on_device(rect));
  }
  return call;
}

// Prints a line for each fault, and then how many calls it has compared.
inline void try_sizes(const Subject& subject, std::vector<cv::Size> sizes) {
  sizes.insert(sizes.end(), {{1, 1},
                             {2, 3},
                             {3, 1},
                             {1, 6},
                             {5, 4},
                             {16, 9},
                             {33, 66},
                             {64, 48},
                             {130, 36},
                             {257, 21},
                             sizes.at(0)});
  std::vector<Output> ours(subject.claims.size());
  std::vector<Output> theirs(ours.size());
  int frame = 0;
  int compared = 0;
  for (const cv::Size& size : sizes) {
    bool has_had_roi = false;  // A state carries its rounding on.
    for (const bool is_roi : {false, false, true, true, false}) {
      has_had_roi = has_had_roi || is_roi;
      Call call = call_at(subject, frame++, size, is_roi, ours);
      // A masked stage keeps what its output holds, so both sides get the same.
      for (size_t i = 0; i < ours.size(); ++i) {
        call.on_device ? theirs[i].image.copyTo(ours[i].on_device) : theirs[i].image.copyTo(ours[i].image);
        if (!call.on_device) ours[i].on_device.release();
      }
      const int builds_before = builds();
      const std::string refused = refusal(subject, call);
      const bool has_built = frame > 1 && builds() > builds_before && !subject.has_umat_calls;
      count_builds();
      const std::string by_opencv = refusal(subject, {call.frame, true, false, call.mats, {}, theirs});
      const std::string place = cv::format("%s at %dx%d%s, frame %d: ", subject.name, size.width, size.height,
                                           is_roi ? ", a ROI" : "", call.frame);
      if (has_built) std::cout << place << "it built a kernel\n";
      if (refused.empty() != by_opencv.empty())
        std::cout << place << "only one refuses: " << refused << by_opencv << "\n";
      if (!refused.empty() || !by_opencv.empty()) continue;
      ++compared;
      for (size_t i = 0; i < ours.size(); ++i) {
        const bool exactly = has_had_roi ? subject.claims[i].is_exact_of_roi : subject.claims[i].is_exact;
        if (!agree(ours[i].content(), theirs[i].content(), exactly))
          std::cout << place << "output " << i << " differs\n";
      }
    }
  }
  std::cout << "compared " << subject.name << " " << compared << "\n";
}

}  // namespace any_size
