#pragma once

// Runs a compiled program through cv::ocl. The lanes include this, and `export` copies the namespace's body
// into each header, so that what is timed is what is shipped. It therefore keeps to C++11 and to OpenCV's
// public headers.

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <memory>
#include <opencv2/core.hpp>
#include <opencv2/core/ocl.hpp>
#include <string>
#include <vector>

namespace tapibench::compiler::runtime {

struct Layout {
  int cols;
  int rows;
  int type;
  bool padded;  // Its rows hold a whole number of blocks, and kernels may touch the excess.

  int stored_cols() const { return padded ? (cols + 15) / 16 * 16 : cols; }
  int row_bytes() const { return stored_cols() * CV_ELEM_SIZE(type); }
  size_t bytes() const { return static_cast<size_t>(row_bytes()) * rows; }
  // Kernels count on the step and the offset being multiples of this.
  int alignment() const { return std::min(16, row_bytes() & -row_bytes()); }
};

inline cv::UMat allocate(const Layout& layout) {
  return cv::UMat(layout.rows, layout.stored_cols(), layout.type).colRange(0, layout.cols);
}

#if defined(__ELF__) && !defined(TAPIBENCH_PORTABLE_LAUNCH)
// OpenCV's own pointer to this call. cv::ocl::Kernel::run adds an event and a callback to every launch, and
// needs a new kernel object for each, which together can take longer than the kernel.
extern int (*enqueue_kernel)(void*, void*, unsigned, const size_t*, const size_t*, const size_t*, unsigned,
                             const void*, void*) __asm__("clEnqueueNDRangeKernel_pfn") __attribute__((weak));
inline bool launches_directly() { return &enqueue_kernel != nullptr; }
inline bool launch_directly(const cv::ocl::Kernel& kernel, size_t items, size_t group) {
  return enqueue_kernel(cv::ocl::Queue::getDefault().ptr(), kernel.ptr(), 1, nullptr, &items, &group, 0,
                        nullptr, nullptr) == 0;
}
#else
inline bool launches_directly() { return false; }
inline bool launch_directly(const cv::ocl::Kernel&, size_t, size_t) { return false; }
#endif

// A generated kernel, on the calling thread's context and queue. It is built when it is first needed.
class Kernel {
 public:
  // It takes a pointer for each image, of which the first `reads` are only read. Image i is followed by an
  // int2, its step and offset, if `placed` has bit i: every argument adds to the cost of a launch.
  Kernel(const std::string& name, const std::string& source, int groups, int group_size, int reads,
         unsigned placed = 0)
      : name_(name),
        source_(source),
        groups_(groups),
        group_size_(group_size),
        reads_(reads),
        placed_(placed) {}

  void build() {
    if (!kernel_.empty()) return;
    cv::String log;
    program_ = cv::ocl::Context::getDefault().getProg(cv::ocl::ProgramSource("tapibench", name_, source_, ""),
                                                      "", log);
    if (program_.ptr() == nullptr || !kernel_.create(name_.c_str(), program_)) fail("did not build: " + log);
    const cv::ocl::Device& device = cv::ocl::Device::getDefault();
    size_t widest[32] = {};
    device.maxWorkItemSizes(widest);
    const size_t most = std::min(std::min(kernel_.workGroupSize(), device.maxWorkGroupSize()), widest[0]);
    while (group_size_ > 1 && group_size_ > most) group_size_ /= 2;
  }

  // It holds no reference to the images, so the caller keeps them until the queue has run it.
  void run(const std::vector<const cv::UMat*>& images) {
    build();
    // A smaller work-group gives the same result, and may fit where the planned one does not.
    for (size_t group = group_size_; group > 0; group /= 2) {
      if (!launch(images, group)) continue;
      group_size_ = group;
      return;
    }
    fail("could not be launched with any size of work-group");
  }

 private:
  bool launch(const std::vector<const cv::UMat*>& images, size_t group) {
    cv::ocl::Kernel kernel = launches_directly() ? kernel_ : cv::ocl::Kernel(name_.c_str(), program_);
    int argument = 0;
    places_.resize(images.size());
    for (size_t i = 0; i < images.size(); ++i) {
      const cv::UMat& image = *images[i];
      void* const memory = image.handle(i < reads_ ? cv::ACCESS_READ : cv::ACCESS_RW);
      if (memory == nullptr) CV_Error(cv::Error::StsNoMem, "the OpenCL device has no memory for an image");
      argument = kernel.set(argument, memory);
      if ((placed_ >> i & 1) == 0 || argument < 0) continue;
      const cv::Vec2i place(static_cast<int>(image.step[0]), static_cast<int>(image.offset));
      argument = launches_directly() && place == places_[i] ? argument + 1 : kernel.set(argument, place);
      places_[i] = place;
    }
    size_t items = groups_ * group;
    if (argument < 0) return false;
    return launches_directly() ? launch_directly(kernel, items, group) : kernel.run(1, &items, &group, false);
  }

  void fail(const std::string& what) const {
    CV_Error(cv::Error::OpenCLApiCallError, "the generated kernel " + name_ + " " + what);
  }

  std::string name_;
  std::string source_;
  size_t groups_;
  size_t group_size_;
  size_t reads_;
  unsigned placed_;
  cv::ocl::Program program_;
  cv::ocl::Kernel kernel_;
  std::vector<cv::Vec2i> places_;  // The steps and offsets that it has.
};

// Host memory that the device copies from and to at its full rate.
class PinnedMemory {
 public:
  explicit PinnedMemory(size_t bytes)
      : owner_(static_cast<int>(bytes / 4096 + 1), 4096, CV_8U, cv::USAGE_ALLOCATE_HOST_MEMORY) {
    owner_.u->flags &=
        ~cv::UMatData::COPY_ON_MAP;  // Else OpenCV would copy it to ordinary memory, and not map it.
    mapped_ = owner_.getMat(cv::ACCESS_RW);
  }
  cv::Mat as_image(cv::Size size, int type) const { return cv::Mat(size, type, mapped_.data); }
  size_t bytes() const { return mapped_.total(); }

 private:
  cv::UMat owner_;
  cv::Mat mapped_;
};

// Copies frames between ordinary memory and the device. A discrete GPU's driver would pass them through
// pinned memory with one thread, which takes longer than the bus does; here several threads share that.
class Transfers {
 public:
  // For frames and for partial results up to these sizes.
  void reserve(size_t frame_bytes, size_t partial_bytes) {
    const size_t bytes = std::max(stripes(frame_bytes) >= 4 ? frame_bytes : 0, partial_bytes);
    if (bytes > 0 && !cv::ocl::Device::getDefault().hostUnifiedMemory())
      pinned_ = std::make_shared<PinnedMemory>(bytes);
  }
  size_t pinned_bytes() const { return pinned_ ? pinned_->bytes() : 0; }

  void upload(const cv::Mat& from, cv::UMat& to) const {
    if (!is_staged(from.total() * from.elemSize())) return from.copyTo(to);
    const cv::Mat staged = pinned_->as_image(from.size(), from.type());
    copy(from, staged);
    staged.copyTo(to);
  }
  void download(const cv::UMat& from, cv::OutputArray to) const {
    if (!to.isMat() && !to.isUMat()) {  // UMat::copyTo overruns a std::vector.
      cv::Mat pixels;
      from.copyTo(pixels);
      return pixels.copyTo(to);
    }
    if (from.empty() || !to.isMat() || !is_staged(from.total() * from.elemSize())) return from.copyTo(to);
    const cv::Mat staged = pinned_->as_image(from.size(), from.type());
    from.copyTo(staged);
    to.create(from.size(), from.type());
    copy(staged, to.getMat());
  }

  // It waits for the device. The result is good until the next transfer.
  cv::Mat read_partials(const cv::UMat& from) const {
    cv::Mat partials = pinned_ ? pinned_->as_image(from.size(), from.type()) : cv::Mat();
    from.copyTo(partials);
    return partials;
  }

 private:
  // Below 4 MB, waking the threads costs what they save. Eight fill the memory's bandwidth.
  static int stripes(size_t bytes) {
    return static_cast<int>(std::min<size_t>(bytes >> 20, std::min(cv::getNumThreads(), 8)));
  }
  bool is_staged(size_t bytes) const { return bytes <= pinned_bytes() && stripes(bytes) >= 4; }
  static void copy(const cv::Mat& from, const cv::Mat& to) {
    cv::parallel_for_(
        cv::Range(0, from.rows),
        [&](const cv::Range& rows) { from.rowRange(rows).copyTo(to.rowRange(rows)); },
        stripes(from.total() * from.elemSize()));
  }

  std::shared_ptr<PinnedMemory> pinned_;
};

// How a reduction's numbers follow from its partial results, of which each work-group writes a row.
struct Formula {
  enum Kind { kSum, kMean, kDeviation, kExtremes };
  enum { kFloatDigitBits = 82 };  // A float's second digit counts in units of 2 to this power.
  Kind kind;
  int channels;
  // For each channel, a row has the sums of this many digits of the values. An integer's digits are its
  // bytes. For a deviation it then has those of their squares; and of floats, those of the centre that both
  // are taken about.
  int digits;
  bool floats;
  int count;  // Of the pixels, or 0 if the last column counts them. For extremes, the image's width.
};

// A row is the least value and its place, and then the complement of the greatest and its place.
inline std::vector<double> finish_extremes(const cv::Mat& partials, const Formula& formula) {
  std::vector<double> numbers(6);
  for (int side = 0; side < 2; ++side) {
    std::pair<int, int> best(INT_MAX, 0);
    for (int row = 0; row < partials.rows; ++row)
      best = std::min(best,
                      std::make_pair(partials.at<int>(row, 2 * side), partials.at<int>(row, 2 * side + 1)));
    const bool found = best.first != INT_MAX;
    const int key = side == 0 ? best.first : ~best.first;
    const int bits = key < 0 ? key ^ INT_MAX : key;
    float real = 0;
    std::memcpy(&real, &bits, sizeof real);
    numbers[side] = !found ? 0.0 : formula.floats ? static_cast<double>(real) : key;
    numbers[2 + 2 * side] = found ? best.second % formula.count : -1;
    numbers[3 + 2 * side] = found ? best.second / formula.count : -1;
  }
  if (formula.channels > 1) numbers.resize(2);
  return numbers;
}

template <class Element, class Sum>
double column_sum(const cv::Mat& partials, int column) {
  const Element* const elements = partials.ptr<Element>();
  Sum sum = 0;
  for (int row = 0; row < partials.rows; ++row) sum += elements[row * partials.cols + column];
  return static_cast<double>(sum);
}

inline std::vector<double> finish_reduction(const cv::Mat& partials, const Formula& formula) {
  if (formula.kind == Formula::kExtremes) return finish_extremes(partials, formula);
  std::vector<double> totals(partials.cols);
  for (int column = 0; column < partials.cols; ++column)
    totals[column] = formula.floats ? column_sum<float, double>(partials, column)
                                    : column_sum<int, long long>(partials, column);
  const double count = formula.count > 0 ? formula.count : totals.back();
  const double scale = formula.kind == Formula::kSum ? 1 : count > 0 ? 1 / count : 0;
  size_t column = 0;
  const auto next = [&](int digits, int digit_bits) -> double {
    double total = 0;
    for (int digit = 0; digit < digits; ++digit) total += std::ldexp(totals[column++], digit_bits * digit);
    return total * scale;
  };
  const int bits = formula.floats ? Formula::kFloatDigitBits : 8;
  std::vector<double> numbers(formula.kind == Formula::kDeviation ? 2 * formula.channels : formula.channels);
  for (int channel = 0; channel < formula.channels; ++channel) {
    const double mean = numbers[channel] = next(formula.digits, bits);
    if (formula.kind != Formula::kDeviation) continue;
    const double square = formula.floats ? next(formula.digits, 2 * bits) : next(2 * formula.digits, bits);
    numbers[formula.channels + channel] = std::sqrt(std::max(square - mean * mean, 0.0));
    if (formula.floats) numbers[channel] += next(formula.digits, bits);
  }
  return numbers;
}

struct Perspective {
  cv::Matx33d to_source;
  int fractions;  // Of a pixel, in which the map counts.
};

// Where each pixel comes from. It rounds as cv::warpPerspective does, which starts afresh at each strip.
inline cv::Mat perspective_map(const Perspective& warp, int cols, int rows) {
  const cv::Matx33d& m = warp.to_source;
  const int strip = 1024 / std::min(16, rows);
  cv::Mat map(rows, cols, CV_32SC2);
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < cols; ++x) {
      double place[3];
      for (int i = 0; i < 3; ++i)
        place[i] = (m(i, 0) * (x - x % strip) + m(i, 1) * y + m(i, 2)) + m(i, 0) * (x % strip);
      const double scale = place[2] != 0 ? warp.fractions / place[2] : 0;
      for (int i = 0; i < 2; ++i)
        map.at<cv::Vec2i>(y, x)[i] =
            cvRound(std::max<double>(INT_MIN, std::min<double>(INT_MAX, place[i] * scale)));
    }
  }
  return map;
}

}  // namespace tapibench::compiler::runtime
