// What python/tapibench/_binding.py calls. A function that fails gives null or another status than kDone, and
// `tapibench_error` then says why.
#include "core/os/compiler.hpp"
#include "runtime/program_text.hpp"
#include "watch/binding/array_pool.hpp"
#include "watch/binding/dlpack.hpp"
#include "watch/binding/runner.hpp"
#include "watch/binding/staging_area.hpp"

namespace tapibench::binding {

namespace {

enum Status { kDone, kRefused, kFailed };

thread_local std::string last_error;

template <class Work>
Status guarded(Work work) {
  try {
    work();
    return kDone;
  } catch (const std::exception& error) {
    last_error = error.what();
    return dynamic_cast<const std::invalid_argument*>(&error) != nullptr ? kRefused : kFailed;
  }
}

/// Python owns it, and gives it to `tapibench_free`.
struct Object {
  virtual ~Object() = default;
};
template <class Held>
struct ObjectOf : Object {
  template <class... Arguments>
  explicit ObjectOf(Arguments&&... arguments) : held(std::forward<Arguments>(arguments)...) {}
  Held held;
};

template <class Held, class... Arguments>
Object* make(Arguments&&... arguments) {
  Object* made = nullptr;
  guarded([&] { made = new ObjectOf<Held>(std::forward<Arguments>(arguments)...); });
  return made;
}

template <class Held>
Held& held_by(Object* object) {
  return static_cast<ObjectOf<Held>*>(object)->held;
}

}  // namespace

extern "C" {

TAPIBENCH_EXPORT const char* tapibench_error() { return last_error.c_str(); }
TAPIBENCH_EXPORT void tapibench_free(Object* object) { delete object; }

/// It is CUDA's device if `cuda_index` is not negative. A context is never freed.
TAPIBENCH_EXPORT Context* tapibench_open(const char* runtime, int index, int cuda_index, const char* name,
                                         void* adopted) {
  Context* opened = nullptr;
  guarded([&] {
    opened =
        (cuda_index < 0 ? open_opencl(runtime, index, name, adopted) : open_cuda(cuda_index, name)).release();
    opened->staging = new StagingArea(*opened);
  });
  return opened;
}
TAPIBENCH_EXPORT bool tapibench_keeps_denormals(Context* context) { return context->keeps_denormals(); }

TAPIBENCH_EXPORT Object* tapibench_program(const char* text, const char* const* sources, int count) {
  Object* made = nullptr;
  guarded([&] { made = new ObjectOf<runtime::Program>(runtime::load({text, {sources, sources + count}})); });
  return made;
}
TAPIBENCH_EXPORT Status tapibench_foresee(Object* program, Array* inputs, Array* outputs) {
  return guarded([&] { foresee(held_by<runtime::Program>(program), inputs, outputs); });
}

/// A `modest` one leaves three quarters of the device's memory to others.
TAPIBENCH_EXPORT Object* tapibench_runner(Context* context, Object* program, bool is_modest) {
  const size_t most_bytes = is_modest ? context->memory_bytes() / 4 : SIZE_MAX;
  return make<Runner>(*context, held_by<runtime::Program>(program), most_bytes);
}
TAPIBENCH_EXPORT Status tapibench_run(Object* runner, Array* inputs, Array* outputs, bool starts_anew,
                                      MakeCall make_call, const Ordering* ordering) {
  return guarded([&] { held_by<Runner>(runner).run(inputs, outputs, starts_anew, make_call, *ordering); });
}
TAPIBENCH_EXPORT Status tapibench_deliver(Object* runner, int output, Array* array) {
  return guarded([&] { held_by<Runner>(runner).deliver(output, *array); });
}

// Frames in flight cross the bus on queues of their own, through staged images.
TAPIBENCH_EXPORT Object* tapibench_queue(Context* context) { return make<Device>(*context, SIZE_MAX); }
TAPIBENCH_EXPORT Object* tapibench_staging() { return make<Device::Image>(); }
TAPIBENCH_EXPORT void* tapibench_staged_image(Object* staging) { return &held_by<Device::Image>(staging); }
TAPIBENCH_EXPORT Status tapibench_move(Object* queue, Array* arrays, int count, bool is_upload) {
  return guarded([&] {
    auto& device = held_by<Device>(queue);
    Device::InUse in_use(device);
    for (Array* array = arrays; array != arrays + count; ++array) {
      Device::HostImage pixels = array->pixels();
      if (array->staged != nullptr && is_upload) device.upload(pixels, *array->staged);
      if (array->staged != nullptr && !is_upload) device.download(*array->staged, pixels);
    }
    in_use.finish();
  });
}

TAPIBENCH_EXPORT Object* tapibench_pin(Context* context, size_t bytes) {
  return make<PinnedArray>(*context, bytes, PinnedArray::Owner::kProgram);
}
TAPIBENCH_EXPORT void* tapibench_pinned_data(Object* pinned) { return held_by<PinnedArray>(pinned).data(); }

// Arrays in CUDA's memory.
using ArrayMemory = std::shared_ptr<Buffer>;
TAPIBENCH_EXPORT Object* tapibench_array_memory(Context* context, size_t bytes) {
  Object* made = nullptr;
  guarded([&] { made = new ObjectOf<ArrayMemory>(memory_for_array(*context, bytes)); });
  return made;
}
TAPIBENCH_EXPORT void* tapibench_array_address(Object* memory) {
  return held_by<ArrayMemory>(memory)->handle();
}
TAPIBENCH_EXPORT void* tapibench_managed_tensor(Object* memory, const TensorHead* head,
                                                const int64_t* sides) {
  return make_managed_tensor(held_by<ArrayMemory>(memory), *head, sides);
}
TAPIBENCH_EXPORT void tapibench_destroy_capsule(void* capsule) { destroy_capsule(capsule); }
/// Between an array's `data` and its `on_device`. It waits.
TAPIBENCH_EXPORT Status tapibench_cross(Context* context, Array* array, size_t step_on_device, bool is_upload,
                                        const Ordering* ordering) {
  return guarded([&] {
    Device device(*context, SIZE_MAX);
    Device::InUse in_use(device, ordering->borrowed());
    Device::HostImage on_host = array->pixels();
    Device::Image on_device = array->pixels_in(*context, array->on_device);
    on_device.step = step_on_device;
    is_upload ? device.upload(on_host, on_device) : device.download(on_device, on_host);
    in_use.finish();
  });
}

TAPIBENCH_EXPORT void* tapibench_array_pool() { return array_pool_handler(); }
}

}  // namespace tapibench::binding
