#pragma once

// Kernels and their launches.

#include <cstring>

#include "runtime/cuda_compiler.hpp"
#include "runtime/executor.hpp"

namespace tapibench {
namespace runtime {
namespace cuda {

// A kernel that is loaded into the calling thread's context.
class Function {
 public:
  Function(const std::string& name, const std::string& source, int wanted_group_size, bool uses_disk)
      : context_(current_context()), group_size_(wanted_group_size) {
    require(driver().load_module(&module_, code_for(source, current_device(), uses_disk).c_str()),
            "load a kernel");
    require(driver().get_function(&handle_, module_, name.c_str()), "find a kernel");
    // A smaller work-group gives the same result, and may fit where the planned one does not.
    const int most_threads_attribute = 0;
    int most = group_size_;
    driver().get_function_attribute(&most, most_threads_attribute, handle_);
    while (group_size_ > 1 && group_size_ > most) group_size_ /= 2;
  }
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;
  ~Function() {
    const InContext scope(context_);
    driver().finish_context();
    driver().unload_module(module_);
  }

  Handle handle() const { return handle_; }
  unsigned group_size() const { return group_size_; }

 private:
  Handle context_;
  Handle module_ = nullptr;
  Handle handle_ = nullptr;
  int group_size_;
};

// A kernel's arguments, as they would lie in a struct.
class Arguments {
 public:
  void clear() { bytes_.clear(); }
  void add_image(const void* memory, bool has_place, size_t step, size_t offset) {
    (*this)(memory);
    if (!has_place) return;
    (*this)(static_cast<int>(step));
    (*this)(static_cast<int>(offset));
  }
  void add_numbers(const std::vector<NumberArgument>& numbers) {
    for (const NumberArgument& number : numbers) with_own_type(number, *this);
  }
  template <class Value>
  void operator()(Value value) {
    const size_t start = (bytes_.size() + sizeof value - 1) / sizeof value * sizeof value;
    bytes_.resize(start + sizeof value);
    std::memcpy(&bytes_[start], &value, sizeof value);
  }
  const std::vector<char>& bytes() const { return bytes_; }

 private:
  std::vector<char> bytes_;
};

struct KernelLaunch {
  std::shared_ptr<const Function> function;
  unsigned groups;
  Arguments arguments;

  // Gives `use` the launch as the driver takes it.
  template <class Use>
  Status as_node(Use use) const {
    size_t size = arguments.bytes().size();
    void* const buffer_follows = reinterpret_cast<void*>(1);  // NOLINT(performance-no-int-to-ptr)
    void* const size_follows = reinterpret_cast<void*>(2);    // NOLINT(performance-no-int-to-ptr)
    void* extra[] = {buffer_follows, const_cast<char*>(arguments.bytes().data()), size_follows, &size,
                     nullptr};
    return use(KernelNode{function->handle(),
                          {groups, 1, 1},
                          {function->group_size(), 1, 1},
                          0,
                          nullptr,
                          size > 0 ? extra : nullptr});
  }
  void start(Handle stream) const {
    require(as_node([&](const KernelNode& node) {
              return driver().launch(node.function, groups, 1, 1, node.block[0], 1, 1, 0, stream, nullptr,
                                     node.extra);
            }),
            "launch a kernel");
  }
};

}  // namespace cuda
}  // namespace runtime
}  // namespace tapibench
