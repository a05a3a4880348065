#include "watch/swap/plugin/pinned_mats.hpp"

#include <numeric>
#include <thread>

#include "runtime/pinned_memory.hpp"

namespace tapibench::accelerate {

namespace {

constexpr size_t kLeastPinnedBytes = size_t{1} << 19;
constexpr size_t kMostPinnedBytes = size_t{256} << 20;
/// A multiple of every system's page.
constexpr size_t kBlockUnit = size_t{1} << 16;

/// Pinning may need a lock that the program holds.
constexpr std::chrono::seconds kLongestPinning{1};

thread_local int bypasses = 0;

bool has_faster_transfers() {
  constexpr double kLeastTransferGain = 1.2;
  const cv::Size size(4096, 1024);
  if (runtime::backend().shares_memory()) return false;
  const runtime::PinnedMemory memory(size, CV_8U);
  if (runtime::is_slow_to_read(memory)) return false;
  cv::UMat on_device = runtime::device_image(size, CV_8U);
  const auto round_trip = [&](cv::Mat image) {
    image = 0;
    return runtime::fewest_seconds([&] {
      image.copyTo(on_device);
      on_device.copyTo(image);
    });
  };
  return round_trip(cv::Mat(size, CV_8U)) > kLeastTransferGain * round_trip(memory.as_image(size, CV_8U));
}

/// They are never freed. Null if the driver has none.
void* pinned_pages(size_t bytes) {
  try {
    auto memory = std::make_unique<runtime::PinnedMemory>(bytes + kBlockUnit);
    size_t room = memory->bytes();
    void* start = memory.release()->as_image({1, 1}, CV_8U).data;
    return std::align(kBlockUnit, bytes, start, room);
  } catch (const std::exception&) {
    return nullptr;
  }
}

}  // namespace

PinnedMats& PinnedMats::of_process() {
  static auto* const mats = new PinnedMats();
  return *mats;
}

PinnedMats::Bypass::Bypass() { ++bypasses; }
PinnedMats::Bypass::~Bypass() { --bypasses; }

bool PinnedMats::install() {
  if (cv::Mat::getDefaultAllocator() == cv::Mat::getStdAllocator()) cv::Mat::setDefaultAllocator(this);
  return cv::Mat::getDefaultAllocator() == this;
}

void PinnedMats::open_at_first_need(void (*open_device)()) {
  open_device_ = open_device;
  install();
}

bool PinnedMats::start(bool always) {
  open_device_ = nullptr;
  try {
    if (!always && !has_faster_transfers()) return false;
    if (!install()) return false;
    // A thread of its own does it, so that the contexts and settings of the program's stay as they
    // are.
    std::thread(&PinnedMats::pin_wanted_blocks, this, runtime::backend().queue()->sibling()).detach();
  } catch (const std::exception&) {
    return false;
  }
  return is_pinning_ = true;
}

void PinnedMats::stop() {
  open_device_ = nullptr;
  if (!is_pinning_.exchange(false)) return;
  std::unique_lock lock(mutex_);
  has_changed_.wait_for(lock, kLongestPinning, [this] { return wanted_.empty(); });
}

void PinnedMats::before_fork() {
  mutex_.lock();
  for (const Block& block : blocks_) {
    if (block.is_in_use) copies_.emplace_back(block.start, block.bytes);
  }
}

void PinnedMats::after_fork(bool is_child) {
  if (is_child) {
    is_pinning_ = false;
    for (os::PageCopy& copy : copies_) copy.replace_original();
  }
  copies_.clear();
  mutex_.unlock();
}

void PinnedMats::pin_wanted_blocks(const runtime::SharedQueue& queue) {
  const Bypass bypass;
  queue->bind();
  for (std::unique_lock lock(mutex_);; has_changed_.notify_all()) {
    has_changed_.wait(lock, [this] { return !wanted_.empty(); });
    const size_t bytes = wanted_.front();
    lock.unlock();
    void* const start = is_pinning_ ? pinned_pages(bytes) : nullptr;
    lock.lock();
    if (start != nullptr) blocks_.push_back({start, bytes, false});
    wanted_.pop_front();
  }
}

PinnedMats::Block* PinnedMats::take_smallest_free(size_t least_bytes, size_t most_bytes) {
  const std::lock_guard lock(mutex_);
  Block* smallest = nullptr;
  for (Block& block : blocks_) {
    if (block.is_in_use || block.bytes < least_bytes || block.bytes > most_bytes) continue;
    if (smallest == nullptr || block.bytes < smallest->bytes) smallest = &block;
  }
  if (smallest != nullptr) smallest->is_in_use = true;
  return smallest;
}

PinnedMats::Block* PinnedMats::take(size_t bytes) {
  if (open_device_ != nullptr && !os::is_called_by_loader()) {
    if (void (*const open_device)() = open_device_.exchange(nullptr)) open_device();
  }
  if (!is_pinning_) return nullptr;
  const size_t wanted = cv::alignSize(bytes, kBlockUnit);
  if (Block* const close_fit = take_smallest_free(wanted, 2 * wanted)) return close_fit;
  if ((pinned_bytes_ += wanted) > kMostPinnedBytes) {
    pinned_bytes_ -= wanted;
    return take_smallest_free(wanted, kMostPinnedBytes);
  }
  std::unique_lock lock(mutex_);
  wanted_.push_back(wanted);
  has_changed_.notify_all();
  has_changed_.wait_for(lock, kLongestPinning, [this] { return wanted_.empty(); });
  lock.unlock();
  return take_smallest_free(wanted, kMostPinnedBytes);
}

cv::UMatData* PinnedMats::allocate(int dims, const int* sizes, int type, void* data, size_t* step,
                                   cv::AccessFlag flags, cv::UMatUsageFlags usage) const {
  const size_t bytes =
      std::accumulate(sizes, sizes + dims, static_cast<size_t>(CV_ELEM_SIZE(type)), std::multiplies<>());
  const bool is_large = data == nullptr && bytes >= kLeastPinnedBytes && bytes <= kMostPinnedBytes;
  Block* const block = is_large && bypasses == 0 ? of_process().take(bytes) : nullptr;
  const cv::MatAllocator& standard = *cv::Mat::getStdAllocator();
  if (block == nullptr) return standard.allocate(dims, sizes, type, data, step, flags, usage);
  // The standard allocator never frees memory that it was given, so one of the program's may hand this to
  // either.
  cv::UMatData* const made = standard.allocate(dims, sizes, type, block->start, step, flags, usage);
  made->currAllocator = this;
  made->allocatorFlags_ = runtime::kPinnedMark;
  return made;
}

bool PinnedMats::allocate(cv::UMatData* data, cv::AccessFlag flags, cv::UMatUsageFlags usage) const {
  return cv::Mat::getStdAllocator()->allocate(data, flags, usage);
}

void PinnedMats::deallocate(cv::UMatData* data) const {
  const void* const pinned =
      data != nullptr && data->allocatorFlags_ == runtime::kPinnedMark ? data->origdata : nullptr;
  cv::Mat::getStdAllocator()->deallocate(data);
  if (pinned == nullptr) return;
  const std::lock_guard lock(of_process().mutex_);
  for (Block& block : of_process().blocks_) {
    if (block.start == pinned) block.is_in_use = false;
  }
}

}  // namespace tapibench::accelerate
