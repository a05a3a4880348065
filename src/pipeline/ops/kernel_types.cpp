#include "pipeline/ops/kernel_types.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace tapibench::ops {

namespace {

template <class Number>
KernelType kernel_type(const char* name, const char* cpp) {
  using Limits = std::numeric_limits<Number>;
  return {name,
          cpp,
          helpers::kernel_value<Number>,
          Limits::is_integer ? static_cast<double>(Limits::min()) : -HUGE_VAL,
          Limits::is_integer ? static_cast<double>(Limits::max()) : HUGE_VAL,
          Limits::is_integer};
}

}  // namespace

const std::vector<KernelType>& kernel_types() {
  static const std::vector<KernelType> all = {
      kernel_type<float>("float", "kernel_value<float>"),
      kernel_type<int>("int", "kernel_value<int>"),
      kernel_type<unsigned>("uint", "kernel_value<unsigned>"),
      kernel_type<schar>("char", "kernel_value<schar>"),
      kernel_type<uchar>("uchar", "kernel_value<uchar>"),
      kernel_type<short>("short", "kernel_value<short>"),
      kernel_type<ushort>("ushort", "kernel_value<ushort>"),
      kernel_type<std::int64_t>("long", "kernel_value<std::int64_t>"),
      kernel_type<std::uint64_t>("ulong", "kernel_value<std::uint64_t>"),
      kernel_type<double>("double", "kernel_value<double>"),
      {"local", "local_memory", helpers::local_memory, 1, 1 << 30, true}};
  return all;
}

const KernelType* find_kernel_type(const std::string& name) {
  const auto found = std::find_if(kernel_types().begin(), kernel_types().end(),
                                  [&](const KernelType& type) { return type.name == name; });
  return found == kernel_types().end() ? nullptr : &*found;
}

}  // namespace tapibench::ops
