// What python/tapibench/_binding.py calls. A function that fails gives null or another status than kDone, and
// `tapibench_error` then says why.
#include "core/os/compiler.hpp"
#include "runtime/program_text.hpp"
#include "watch/binding/array_pool.hpp"
#include "watch/binding/pinned_array.hpp"
#include "watch/binding/runner.hpp"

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

TAPIBENCH_EXPORT Object* tapibench_open(const char* runtime, int index, const char* name,
                                        cl_context adopted) {
  return make<Context>(runtime, index, name, adopted);
}
TAPIBENCH_EXPORT bool tapibench_keeps_denormals(Object* context) {
  return (held_by<Context>(context).info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) !=
         0;
}

TAPIBENCH_EXPORT Object* tapibench_program(const char* text, const char* const* sources, int count) {
  Object* made = nullptr;
  guarded([&] { made = new ObjectOf<runtime::Program>(runtime::load({text, {sources, sources + count}})); });
  return made;
}
TAPIBENCH_EXPORT Status tapibench_foresee(Object* program, Array* inputs, Array* outputs) {
  return guarded([&] { foresee(held_by<runtime::Program>(program), inputs, outputs); });
}

/// A `modest` one leaves three quarters of the device's memory to others.
TAPIBENCH_EXPORT Object* tapibench_runner(Object* context, Object* program, bool is_modest) {
  auto& opened = held_by<Context>(context);
  const size_t most_bytes = is_modest ? opened.info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) / 4 : SIZE_MAX;
  return make<Runner>(opened, held_by<runtime::Program>(program), most_bytes);
}
TAPIBENCH_EXPORT Status tapibench_run(Object* runner, Array* inputs, Array* outputs, bool starts_anew,
                                      MakeCall make_call) {
  return guarded([&] { held_by<Runner>(runner).run(inputs, outputs, starts_anew, make_call); });
}
TAPIBENCH_EXPORT Status tapibench_deliver(Object* runner, int output, Array* array) {
  return guarded([&] { held_by<Runner>(runner).deliver(output, *array); });
}

// Frames in flight cross the bus on queues of their own, through staged images.
TAPIBENCH_EXPORT Object* tapibench_queue(Object* context) {
  return make<OpenClDevice>(held_by<Context>(context), SIZE_MAX);
}
TAPIBENCH_EXPORT Object* tapibench_staging() { return make<OpenClDevice::Image>(); }
TAPIBENCH_EXPORT void* tapibench_staged_image(Object* staging) {
  return &held_by<OpenClDevice::Image>(staging);
}
TAPIBENCH_EXPORT Status tapibench_move(Object* queue, Array* arrays, int count, bool is_upload) {
  return guarded([&] {
    auto& device = held_by<OpenClDevice>(queue);
    const OpenClDevice::InUse in_use(device);
    for (Array* array = arrays; array != arrays + count; ++array) {
      OpenClDevice::HostImage pixels = array->pixels();
      if (array->staged != nullptr && is_upload) device.upload(pixels, *array->staged);
      if (array->staged != nullptr && !is_upload) device.download(*array->staged, pixels);
    }
    device.finish();
  });
}

TAPIBENCH_EXPORT Object* tapibench_pin(Object* context, size_t bytes) {
  return make<PinnedArray>(held_by<Context>(context), bytes, PinnedArray::Owner::kProgram);
}
TAPIBENCH_EXPORT void* tapibench_pinned_data(Object* pinned) { return held_by<PinnedArray>(pinned).data(); }
TAPIBENCH_EXPORT void* tapibench_array_pool() { return array_pool_handler(); }
}

}  // namespace tapibench::binding
