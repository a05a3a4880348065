#include "watch/binding/dlpack.hpp"

#include <list>
#include <mutex>

namespace tapibench::binding {

namespace {

/// Any thread may call it.
class SpareMemory {
 public:
  static SpareMemory& all() {
    static auto* const spare = new SpareMemory();
    return *spare;
  }

  std::unique_ptr<Buffer> take(const Context& context, size_t bytes) {
    const std::lock_guard lock(mutex_);
    for (auto one = kept_.begin(); one != kept_.end(); ++one) {
      if (one->first != &context || one->second->bytes() != bytes) continue;
      std::unique_ptr<Buffer> found = std::move(one->second);
      kept_.erase(one);
      bytes_ -= bytes;
      return found;
    }
    return nullptr;
  }
  void keep(const Context& context, std::unique_ptr<Buffer> buffer) {
    constexpr size_t kMostBytes = size_t{64} << 20;
    const std::lock_guard lock(mutex_);
    bytes_ += buffer->bytes();
    kept_.emplace_back(&context, std::move(buffer));
    for (; bytes_ > kMostBytes && kept_.size() > 1; kept_.pop_front())
      bytes_ -= kept_.front().second->bytes();
  }

 private:
  std::mutex mutex_;
  std::list<std::pair<const Context*, std::unique_ptr<Buffer>>> kept_;  ///< The oldest first.
  size_t bytes_ = 0;
};

struct ManagedTensor {
  TensorHead head;
  const int64_t* shape;
  const int64_t* strides;
  uint64_t byte_offset;
  void* manager;
  void (*deleter)(ManagedTensor*);
};

struct OwnedTensor {
  ManagedTensor tensor;
  std::shared_ptr<Buffer> memory;
  std::vector<int64_t> sides;
};

}  // namespace

std::shared_ptr<Buffer> memory_for_array(Context& context, size_t bytes) {
  std::unique_ptr<Buffer> buffer = SpareMemory::all().take(context, bytes);
  if (buffer) context.finish_all();
  if (!buffer) buffer = std::make_unique<Buffer>(context, bytes);
  return {buffer.release(), [&context](Buffer* dropped) {
            SpareMemory::all().keep(context, std::unique_ptr<Buffer>(dropped));
          }};
}

void* make_managed_tensor(std::shared_ptr<Buffer> memory, const TensorHead& head, const int64_t* sides) {
  auto* const owned =
      new OwnedTensor{{}, std::move(memory), {sides, sides + head.dimensions + head.dimensions}};
  owned->tensor = {
      head, owned->sides.data(), owned->sides.data() + head.dimensions, 0, owned, [](ManagedTensor* tensor) {
        delete static_cast<OwnedTensor*>(tensor->manager);
      }};
  return &owned->tensor;
}

void destroy_capsule(void* capsule) {
  constexpr const char* kUntakenName = "dltensor";
  static const auto is_valid =
      reinterpret_cast<int (*)(void*, const char*)>(os::first_symbol("PyCapsule_IsValid"));
  static const auto pointer_of =
      reinterpret_cast<void* (*)(void*, const char*)>(os::first_symbol("PyCapsule_GetPointer"));
  if (is_valid(capsule, kUntakenName) == 0) return;
  auto* const tensor = static_cast<ManagedTensor*>(pointer_of(capsule, kUntakenName));
  tensor->deleter(tensor);
}

}  // namespace tapibench::binding
