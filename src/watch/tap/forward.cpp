// The OpenCL functions that a library which stands in for the runtime does not define, passed on unchanged.
// CMake lists them for each such library.
#include <tuple>

#include "watch/tap/runtime.hpp"

namespace {

template <class Function>
struct Signature;

template <class R, class... Arguments>
struct Signature<R(Arguments...)> {
  using Result = R;
  template <size_t kIndex>
  using Argument = std::tuple_element_t<kIndex, std::tuple<Arguments...>>;
};

}  // namespace

#define DECLARE(name, i) Signature<decltype(name)>::Argument<i> a##i
#define PASS(name, i) a##i
#define EACH_0(f, name)
#define EACH_1(f, name) f(name, 0)
#define EACH_2(f, name) EACH_1(f, name), f(name, 1)
#define EACH_3(f, name) EACH_2(f, name), f(name, 2)
#define EACH_4(f, name) EACH_3(f, name), f(name, 3)
#define EACH_5(f, name) EACH_4(f, name), f(name, 4)
#define EACH_6(f, name) EACH_5(f, name), f(name, 5)
#define EACH_7(f, name) EACH_6(f, name), f(name, 6)
#define EACH_8(f, name) EACH_7(f, name), f(name, 7)
#define EACH_9(f, name) EACH_8(f, name), f(name, 8)
#define EACH_10(f, name) EACH_9(f, name), f(name, 9)
#define EACH_11(f, name) EACH_10(f, name), f(name, 10)
#define EACH_12(f, name) EACH_11(f, name), f(name, 11)
#define EACH_13(f, name) EACH_12(f, name), f(name, 12)
#define EACH_14(f, name) EACH_13(f, name), f(name, 13)
#define FORWARD(name, count)                                            \
  Signature<decltype(name)>::Result name(EACH_##count(DECLARE, name)) { \
    return TAPIBENCH_REAL(name)(EACH_##count(PASS, name));              \
  }

#include "forwarded.inc"
