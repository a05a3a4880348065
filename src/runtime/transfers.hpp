#pragma once

// Moves frames between the host and a device, each by the fastest way that its memory allows.

#include "runtime/pinned_memory.hpp"

namespace tapibench {
namespace runtime {

// A transfer is over when its function returns, unless that says otherwise.
class Transfers {
 public:
  // Whether other threads move frames meanwhile.
  bool is_streaming = false;

  // Chooses the ways for frames of this size, and makes room for them. A transfer does so itself if need be.
  void reserve(size_t frame_bytes) {
    if (!may_stage(frame_bytes)) return;
    grow_to(frame_bytes);
    ways_for(frame_bytes);
  }
  size_t pinned_bytes() const { return pinned_ ? pinned_->bytes() : 0; }

  void upload(const cv::Mat& from, cv::UMat& to) {
    on_device(to);
    if (from.dims != 2 || from.empty() || backend().shares_memory()) return from.copyTo(to);
    to.create(from.size(), from.type());
    if (is_pinned(from)) {
      start_upload(from, to);
      return backend().finish();
    }
    upload(from, to, may_stage(bytes_of(from)) && (has_gaps(from, to) || ways_for(bytes_of(from)).stages_up));
  }
  void download(const cv::UMat& from, cv::OutputArray to) {
    if (from.empty()) return to.release();
    if (to.isUMat()) return from.copyTo(to);
    // UMat::copyTo overruns a std::vector, and converts only on OpenCL.
    if (!to.isMat() || (to.fixedType() && to.type() != from.type())) {
      cv::Mat pixels;
      from.copyTo(pixels);
      return pixels.copyTo(to);
    }
    to.create(from.size(), from.type());
    const cv::Mat target = to.getMat();
    if (is_pinned(target) && !backend().shares_memory()) return fetch(from, target);
    download(from, target,
             may_stage(bytes_of(from)) && (has_gaps(target, from) || ways_for(bytes_of(from)).stages_down));
  }

  // The same for images of two dimensions, but pinned memory is not waited for: the caller finishes the
  // queue.
  void queue_upload(const cv::Mat& from, cv::UMat& to) {
    if (!is_pinned(from) || backend().shares_memory()) return upload(from, to);
    on_device(to).create(from.size(), from.type());
    start_upload(from, to);
  }
  void queue_download(const cv::UMat& from, const cv::Mat& to) {
    if (!is_pinned(to) || backend().shares_memory()) return download(from, to);
    start_download(from, to);
  }

  // For ordinary memory. Both images have the same shape.
  void upload(const cv::Mat& from, const cv::UMat& to, bool is_staged) {
    if (!is_staged) return from.copyTo(to);
    const cv::Mat staged = staging_for(to);
    const SharedQueue queue = backend().queue();
    StagingCopy(rows_of(from), rows_of(staged).data, share).upload([&](int first, int end) {
      const BorrowedQueue scope(*queue);
      start_upload(staged.rowRange(first, end), to.rowRange(first, end));
    });
    backend().finish();
  }
  void download(const cv::UMat& from, const cv::Mat& to, bool is_staged) {
    if (!is_staged) return from.copyTo(to);
    const cv::Mat staged = staging_for(from);
    const SharedQueue queue = backend().queue();
    StagingCopy(rows_of(to), rows_of(staged).data, share).download([&](int first, int end) {
      const BorrowedQueue scope(*queue);
      fetch(from.rowRange(first, end), staged.rowRange(first, end));
    });
  }

  // Of a small image. The result is good until the next transfer.
  cv::Mat read(const cv::UMat& from) {
    cv::Mat pixels;
    if (from.empty() || (!pinned_ && backend().shares_memory())) {
      from.copyTo(pixels);
      return pixels;
    }
    pixels = staging_for(from);
    if (is_streaming) {
      fetch(from, pixels);
    } else {
      // A few microseconds sooner done, though it may hold up other threads.
      backend().transfer(from, pixels, Direction::kDown, true);
    }
    return pixels;
  }

 private:
  struct Ways {
    bool stages_up;
    bool stages_down;
  };

  template <class Image>
  static size_t bytes_of(const Image& image) {
    return image.empty() ? 0 : image.total() * image.elemSize();
  }
  static bool may_stage(size_t bytes) {
    return !StagingChoice::is_too_small(bytes) && !backend().shares_memory();
  }
  // A driver takes such rows from ordinary memory one by one, at half its rate or less.
  static bool has_gaps(const cv::Mat& on_host, const cv::UMat& image) {
    return !on_host.isContinuous() || !image.isContinuous();
  }
  static StagingCopy::Rows rows_of(const cv::Mat& image) {
    return {reinterpret_cast<char*>(image.data), image.step[0], image.cols * image.elemSize(), image.rows};
  }
  // These are OpenCV's threads, so cv::setNumThreads holds, and a program needs no others.
  static void share(int threads, const std::function<void()>& work) {
    cv::parallel_for_(cv::Range(0, std::max(std::min(threads, cv::getNumThreads()), 1)),
                      [&](const cv::Range&) { work(); });
  }
  static void start_upload(const cv::Mat& pinned, const cv::UMat& to) {
    backend().transfer(to, pinned, Direction::kUp, false);
  }
  static void start_download(const cv::UMat& from, const cv::Mat& pinned) {
    backend().transfer(from, pinned, Direction::kDown, false);
  }
  static void fetch(const cv::UMat& from, const cv::Mat& pinned) {
    start_download(from, pinned);
    backend().finish();
  }

  void grow_to(size_t bytes) {
    // NOLINTNEXTLINE(modernize-make-unique): this is C++11.
    if (bytes > pinned_bytes()) pinned_.reset(new PinnedMemory(bytes));
  }
  cv::Mat staging_for(const cv::UMat& image) {
    grow_to(bytes_of(image));
    return pinned_->as_image(image.size(), image.type());
  }

  Ways ways_for(size_t frame_bytes) {
    const size_t most_timed = 1 << 24;
    const int row_bytes = 4096;
    const size_t bytes = std::min(frame_bytes, most_timed);
    cv::Mat on_host;
    cv::UMat image;
    const auto allocate = [&] {
      if (!on_host.empty()) return;
      on_host = cv::Mat::zeros(static_cast<int>(bytes / row_bytes), row_bytes, CV_8U);
      on_host.copyTo(on_device(image));
    };
    const bool up = uploads_.stages(bytes, [&](bool is_staged) {
      allocate();
      upload(on_host, image, is_staged);
      backend().finish();
    });
    const bool down = downloads_.stages(bytes, [&](bool is_staged) {
      allocate();
      download(image, on_host, is_staged);
    });
    return {up, down};
  }

  std::unique_ptr<PinnedMemory> pinned_;
  StagingChoice uploads_;
  StagingChoice downloads_;
};

}  // namespace runtime
}  // namespace tapibench
