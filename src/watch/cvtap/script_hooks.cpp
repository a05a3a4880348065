// Stands between Python and the C functions of cv2 and NumPy. Only the pointers inside their objects are
// replaced, so the program finds the same objects as ever, and no frame of ours in its tracebacks.
// python/tapibench/_watch/hooks.py finds those pointers, and says what its observer is told.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/os/interposing.hpp"
#include "core/os/thread.hpp"
#include "watch/cvtap/script_call.hpp"

namespace tapibench::cvtap {

namespace {

struct Object {
  std::ptrdiff_t references;
  const void* type;
};

/// The first fields of an ndarray, which NumPy keeps from release to release.
struct NumPyArray : Object {
  const char* data;
  int dimensions;
  const std::ptrdiff_t* shape;
};

/// The few parts of Python's interface that are needed.
struct Python {
  template <class Type>
  static Type* find(const char* name) {
    return reinterpret_cast<Type*>(os::first_symbol(name));
  }

  using Size = std::ptrdiff_t;
  Object* none = find<Object>("_Py_NoneStruct");
  Object* ellipsis = find<Object>("_Py_EllipsisObject");
  const void* tuple_type = find<void>("PyTuple_Type");
  const void* list_type = find<void>("PyList_Type");
  const void* slice_type = find<void>("PySlice_Type");
  void (*hold)(Object*) = find<void(Object*)>("Py_IncRef");
  void (*drop)(Object*) = find<void(Object*)>("Py_DecRef");
  Object* (*call)(Object*, const char*,
                  ...) = find<Object*(Object*, const char*, ...)>("PyObject_CallFunction");
  Object* (*new_tuple)(Size) = find<Object*(Size)>("PyTuple_New");
  Size (*tuple_size)(Object*) = find<Size(Object*)>("PyTuple_Size");
  Object* (*tuple_item)(Object*, Size) = find<Object*(Object*, Size)>("PyTuple_GetItem");
  int (*set_tuple_item)(Object*, Size, Object*) = find<int(Object*, Size, Object*)>("PyTuple_SetItem");
  Size (*list_size)(Object*) = find<Size(Object*)>("PyList_Size");
  Object* (*list_item)(Object*, Size) = find<Object*(Object*, Size)>("PyList_GetItem");
  Object* (*pending_error)() = find<Object*()>("PyErr_Occurred");
  // A debugger must not step into the observer. Python has these from 3.11.
  void* (*thread_state)() = find<void*()>("PyThreadState_Get");
  void (*pause_tracing)(void*) = find<void(void*)>("PyThreadState_EnterTracing");
  void (*resume_tracing)(void*) = find<void(void*)>("PyThreadState_LeaveTracing");
};

/// How a C function takes its arguments after `self`. hooks.py numbers them alike.
enum class Takes : int {
  kTuple,
  kTupleAndDict,
  kArray,
  kArrayAndNames,
  kOne,    ///< Or none, if that is null.
  kInit,   ///< As kTupleAndDict, and it returns a status.
  kIndex,  ///< Of a subscript.
  kStore,  ///< An index and a value, and it returns a status.
};

/// Any of those. Each argument is a pointer or a count, and a status lies in the low half of the result.
using Function = intptr_t (*)(Object*, void*, void*, void*);

struct Hook {
  Function own;
  Takes takes;
  bool needs_image;  ///< It is NumPy's, which also serves arrays that are no images.
};

constexpr size_t kMostHooks = 4096;
std::array<Hook, kMostHooks> hooks;
size_t hook_count = 0;
const Python* python = nullptr;
const void* array_type = nullptr;
Object* before_call = nullptr;  ///< Null once Python is ending.
Object* after_call = nullptr;
__thread bool is_observing = false;

/// A call's arguments in one form. Those that are given by name come last, unless they are in a dict.
class Arguments {
 public:
  Arguments(Takes takes, void* first, void* second, void* third) {
    constexpr uintptr_t kCountMask = UINTPTR_MAX >> 1;  // A vectorcall has a flag in the top bit.
    if (takes == Takes::kTuple || takes == Takes::kTupleAndDict || takes == Takes::kInit) {
      tuple_ = static_cast<Object*>(first);
      count_ = python->tuple_size(tuple_);
      if (takes != Takes::kTuple) names_ = static_cast<Object*>(second);
    } else if (takes == Takes::kArray || takes == Takes::kArrayAndNames) {
      items_ = static_cast<Object**>(first);
      if (takes == Takes::kArrayAndNames) names_ = static_cast<Object*>(third);
      count_ = static_cast<std::ptrdiff_t>(reinterpret_cast<uintptr_t>(second) & kCountMask) +
               (names_ != nullptr ? python->tuple_size(names_) : 0);
    } else {
      few_ = {static_cast<Object*>(first), takes == Takes::kStore ? static_cast<Object*>(second) : nullptr};
      count_ = std::find(few_.begin(), few_.end(), nullptr) - few_.begin();
    }
  }

  std::ptrdiff_t count() const { return count_; }
  Object* operator[](std::ptrdiff_t index) const {
    if (tuple_ != nullptr) return python->tuple_item(tuple_, index);
    return items_ != nullptr ? items_[index] : few_[index];
  }
  /// A dict, a tuple of the last arguments' names, or None.
  Object* names() const { return names_ != nullptr ? names_ : python->none; }
  /// A new reference, or null.
  Object* as_tuple() const {
    Object* const tuple = python->new_tuple(count_);
    for (std::ptrdiff_t i = 0; tuple != nullptr && i < count_; ++i) {
      python->hold((*this)[i]);
      python->set_tuple_item(tuple, i, (*this)[i]);
    }
    return tuple;
  }

 private:
  Object* tuple_ = nullptr;
  Object** items_ = nullptr;
  std::array<Object*, 2> few_{};
  Object* names_ = nullptr;
  std::ptrdiff_t count_ = 0;
};

/// Two of its axes are longer than those that hold channels or a point's coordinates.
bool is_large_array(const Object* object) {
  constexpr std::ptrdiff_t kLongestShortAxis = 8;
  if (object == nullptr || object->type != array_type) return false;
  const auto* const array = static_cast<const NumPyArray*>(object);
  return std::count_if(array->shape, array->shape + array->dimensions,
                       [](std::ptrdiff_t length) { return length > kLongestShortAxis; }) >= 2;
}

bool starts_with_image(Object* object) {
  if (object->type == python->tuple_type)
    return python->tuple_size(object) > 0 && is_large_array(python->tuple_item(object, 0));
  if (object->type == python->list_type)
    return python->list_size(object) > 0 && is_large_array(python->list_item(object, 0));
  return is_large_array(object);
}

/// A loop over single pixels must stay as fast as it is, and to take a slice only makes a view.
bool moves_many_pixels(Object* index, bool is_store) {
  const auto does = [&](const Object* part) {
    return part->type == array_type || part->type == python->list_type ||
           (is_store && (part->type == python->slice_type || part == python->ellipsis));
  };
  if (index->type != python->tuple_type) return does(index);
  for (std::ptrdiff_t i = 0; i < python->tuple_size(index); ++i) {
    if (does(python->tuple_item(index, i))) return true;
  }
  return false;
}

bool works_on_image(const Hook& hook, Object* self, const Arguments& arguments) {
  if (hook.takes == Takes::kIndex || hook.takes == Takes::kStore) {
    // A table that is indexed by an image works on one too.
    return (is_large_array(self) || is_large_array(arguments[0])) &&
           moves_many_pixels(arguments[0], hook.takes == Takes::kStore);
  }
  for (std::ptrdiff_t i = 0; i < arguments.count(); ++i) {
    if (starts_with_image(arguments[i])) return true;
  }
  return is_large_array(self);
}

/// Runs `tell`, whose calls are the observer's own. This is no destructor's work: when Python exits, it
/// unwinds a daemon thread's stack without its lock.
template <class Tell>
auto observing(Tell tell) {
  const int64_t start_ns = os::now_ns();
  is_observing = true;
  if (python->pause_tracing != nullptr) python->pause_tracing(python->thread_state());
  const auto told = tell();
  if (python->resume_tracing != nullptr) python->resume_tracing(python->thread_state());
  is_observing = false;
  add_observer_time(os::now_ns() - start_ns);
  return told;
}

/// However a call ends, what the observer has opened for it is closed.
class Closing {
 public:
  Closing() = default;
  Closing(const Closing&) = delete;
  Closing& operator=(const Closing&) = delete;
  ~Closing() {
    while (has_call()) end_script_call();
    script_place() = nullptr;
  }
  bool has_call() const { return open_script_calls() > open_before_; }

 private:
  size_t open_before_ = open_script_calls();
};

/// Returns None, a token for tell_after, or a list of the result if the observer has made the call itself.
/// Returns null if an exception has come meanwhile, as at Ctrl-C.
Object* tell_before(size_t index, Object* self, const Arguments& arguments) {
  return observing([&] {
    return python->call(before_call, "nONO", static_cast<std::ptrdiff_t>(index),
                        self != nullptr ? self : python->none, arguments.as_tuple(), arguments.names());
  });
}

bool holds_result(const Object* answer) { return answer->type == python->list_type; }

intptr_t take_result(Object* answer) {
  Object* const made = python->list_item(answer, 0);
  python->hold(made);
  python->drop(answer);
  return reinterpret_cast<intptr_t>(made);
}

/// Returns false if an exception has come meanwhile.
bool tell_after(Object* token, Object* result) {
  // A function may wrongly return a result beside an exception. Python must find both as they are.
  if (token == python->none || after_call == nullptr || python->pending_error() != nullptr) return true;
  return observing([&] {
    Object* const returned = python->call(after_call, "OO", token, result);
    python->drop(returned);
    return returned != nullptr;
  });
}

intptr_t call_hooked(Object* self, void* first, void* second, void* third, size_t index) {
  const Hook& hook = hooks[index];
  if (is_observing || before_call == nullptr || !wants_script_call())
    return hook.own(self, first, second, third);
  const Arguments arguments(hook.takes, first, second, third);
  if (hook.needs_image && !works_on_image(hook, self, arguments)) return hook.own(self, first, second, third);

  const bool gives_status = hook.takes == Takes::kInit || hook.takes == Takes::kStore;
  const intptr_t failure = gives_status ? -1 : 0;
  const Closing closing;
  Object* const token = tell_before(index, self, arguments);
  if (token == nullptr) return failure;
  if (holds_result(token)) return take_result(token);
  if (closing.has_call()) start_script_work();
  const intptr_t returned = hook.own(self, first, second, third);
  const bool has_returned = gives_status ? static_cast<int>(returned) >= 0 : returned != 0;
  if (closing.has_call()) stop_script_work(has_returned);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  Object* const result = gives_status ? nullptr : reinterpret_cast<Object*>(returned);
  const bool goes_on = !has_returned || tell_after(token, gives_status ? python->none : result);
  python->drop(token);
  if (goes_on) return returned;
  python->drop(result);
  return failure;
}

/// A C function is not told through which pointer it was called, so each hook has one of its own.
template <size_t kIndex>
intptr_t entry_of_hook(Object* self, void* first, void* second, void* third) {
  return call_hooked(self, first, second, third, kIndex);
}

template <size_t... kIndices>
constexpr std::array<Function, sizeof...(kIndices)> entries_for(std::index_sequence<kIndices...> /*all*/) {
  return {entry_of_hook<kIndices>...};
}

}  // namespace

// Python holds its lock during these.
#pragma GCC visibility push(default)
extern "C" {

/// The two observers must live on. Null ones end the observing.
void tapibench_observe(Object* before, Object* after, const void* ndarray) {
  static const Python functions;
  python = &functions;
  before_call = before;
  after_call = after;
  array_type = ndarray;
}

/// Returns the hook's index, or -1 if there is no room for more.
std::ptrdiff_t tapibench_hook(Function* pointer, Takes takes, bool needs_image) {
  static constexpr auto kEntries = entries_for(std::make_index_sequence<kMostHooks>());
  if (hook_count == kMostHooks) return -1;
  hooks[hook_count] = {*pointer, takes, needs_image};
  *pointer = kEntries[hook_count];
  return static_cast<std::ptrdiff_t>(hook_count++);
}
}
#pragma GCC visibility pop

}  // namespace tapibench::cvtap
