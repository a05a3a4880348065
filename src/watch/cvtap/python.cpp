#include "watch/cvtap/python.hpp"

#include <utility>

#include "core/os/interposing.hpp"

namespace tapibench::cvtap {

namespace {

/// The few functions of Python 3.9's stable interface that are needed, if the process has them.
struct Python {
  template <class Function>
  Function* find(const char* name) {
    void* const found = os::first_symbol(name);
    is_there = is_there && found != nullptr;
    return reinterpret_cast<Function*>(found);
  }

  bool is_there = true;
  int (*is_running)() = find<int()>("Py_IsInitialized");
  int (*has_lock)() = find<int()>("PyGILState_Check");
  int (*lock)() = find<int()>("PyGILState_Ensure");
  void (*unlock)(int) = find<void(int)>("PyGILState_Release");
  void* (*frame)() = find<void*()>("PyEval_GetFrame");
  int (*line_of)(void*) = find<int(void*)>("PyFrame_GetLineNumber");
  void* (*caller_of)(void*) = find<void*(void*)>("PyFrame_GetBack");
  void* (*code_of)(void*) = find<void*(void*)>("PyFrame_GetCode");
  void* (*attribute)(const void*,
                     const char*) = find<void*(const void*, const char*)>("PyObject_GetAttrString");
  void* (*encoded)(void*) = find<void*(void*)>("PyUnicode_EncodeFSDefault");
  const char* (*bytes)(void*) = find<const char*(void*)>("PyBytes_AsString");
  void (*hold)(const void*) = find<void(const void*)>("Py_IncRef");
  void (*drop)(void*) = find<void(void*)>("Py_DecRef");
  void (*clear_error)() = find<void()>("PyErr_Clear");
};

const Python& python() {
  static const Python functions;
  return functions;
}

}  // namespace

ScriptLine ScriptLine::now(bool may_wait, size_t callers) {
  const Python& py = python();
  if (!py.is_there || py.is_running() == 0 || (!may_wait && py.has_lock() == 0)) return {};
  const int state = py.lock();  // cv2 lets go of the lock during a call.
  ScriptLine found;
  void* frame = py.frame();
  py.hold(frame);
  while (frame != nullptr) {
    void* const code = py.code_of(frame);
    found.places[found.count++] = {code, py.line_of(frame)};
    py.drop(code);  // The frame still holds it.
    py.drop(std::exchange(frame, found.count <= callers ? py.caller_of(frame) : nullptr));
  }
  py.unlock(state);
  return found;
}

bool python_has_plain_objects() {
  static const bool has = python().is_there && os::first_symbol("_Py_MergeZeroLocalRefcount") == nullptr;
  return has;
}

std::string ScriptLine::Place::text(const char* attribute) const {
  if (code == nullptr) return {};
  const Python& py = python();
  const int state = py.lock();
  py.hold(code);
  void* const value = py.attribute(code, attribute);
  void* const bytes = value != nullptr ? py.encoded(value) : nullptr;
  std::string found = bytes != nullptr ? py.bytes(bytes) : "";
  if (bytes == nullptr) py.clear_error();
  py.drop(bytes);
  py.drop(value);
  py.unlock(state);
  return found;
}

}  // namespace tapibench::cvtap
