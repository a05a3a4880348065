// A wrapper for each function that the catalogue declares. signatures.inc lists them, as uses of the WRAP_
// macros below; pipeline/ops/signature_macros.hpp says how it is made. A signature that OpenCV lacks does not
// compile.
#include <boost/preprocessor/cat.hpp>
#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/variadic/size.hpp>
#include <opencv2/imgproc.hpp>
#include <tuple>
#if CV_VERSION_MAJOR >= 5
#include <opencv2/features.hpp>
#include <opencv2/geometry.hpp>
#endif
#ifdef TAPIBENCH_HAS_video
#include <opencv2/video.hpp>
#endif
#if defined(TAPIBENCH_HAS_features2d) && CV_VERSION_MAJOR < 5
#include <opencv2/features2d.hpp>
#endif
#ifdef TAPIBENCH_HAS_calib3d
#if CV_VERSION_MAJOR >= 5
#include <opencv2/stereo.hpp>
#else
#include <opencv2/calib3d.hpp>
#endif
#endif

#include "watch/cvtap/accelerating.hpp"
#include "watch/cvtap/wrap.hpp"

namespace tapibench::cvtap {

/// The names in a parameter list, with spaces between: "src dst" of "(InputArray src, OutputArray dst)". If
/// there are fewer than `kCount`, because OpenCV has added parameters, the others are named "added".
template <size_t kCount = 0, size_t kLength>
constexpr auto names_in(const char (&parameters)[kLength]) {
  constexpr std::string_view kAdded = " added";
  std::array<char, kLength + kCount * kAdded.size()> names{};
  size_t length = 0;
  size_t count = 0;
  size_t word = 0;
  for (size_t i = 0; i < kLength; ++i) {
    const char letter = parameters[i];
    if (letter == ' ' || letter == '&' || letter == '*' || letter == '(') word = i + 1;
    if (letter != ',' && letter != ')') continue;
    if (count++ > 0) names[length++] = ' ';
    while (word < i) names[length++] = parameters[word++];
  }
  for (; count < kCount; ++count) {
    for (const char letter : kAdded) names[length++] = letter;
  }
  return names;
}

/// A signature as the catalogue has it. `whole` picks the overload of OpenCV's that starts so, and so finds
/// any parameters that a later release has added.
template <class Signature>
struct Declared;

template <class Returns, class... Types>
struct Declared<Returns(Types...)> {
  template <size_t kIndex>
  using Parameter = std::tuple_element_t<kIndex, std::tuple<Types...>>;

  static constexpr auto whole(Returns (*function)(Types...)) { return function; }
  template <class Added, class... More>
  static constexpr auto whole(Returns (*function)(Types..., Added, More...)) {
    return function;
  }
  template <class Owner>
  static constexpr auto whole(Returns (Owner::*method)(Types...)) {
    return method;
  }
  template <class Owner, class Added, class... More>
  static constexpr auto whole(Returns (Owner::*method)(Types..., Added, More...)) {
    return method;
  }
};

/// A virtual method has no symbol to stand in for, so its wrapper goes into the class's virtual table.
/// `parameters` is a lambda that returns the declared list. Its type also gives each method an instance of
/// its own.
template <class Class, class Owner, class... Types, class Parameters>
void wrap_method(const Class* object, void (Owner::*method)(Types...), const char* function,
                 Parameters parameters) {
  static const auto names = names_in<1 + sizeof...(Types)>(parameters());
  static const char* const name = function;
  static std::atomic<void*> real{nullptr};
  void (*const wrapper)(void*, Types...) = [](void* self, Types... values) {
    watch(name, names.data(), reinterpret_cast<void (*)(void*, Types...)>(real.load()), self, values...);
  };
  const Owner* const owner = object;
  if (owner == static_cast<const void*>(object))
    replace_method(owner, &method, reinterpret_cast<void*>(wrapper), real);
}

}  // namespace tapibench::cvtap

// Signatures are written as inside OpenCV's namespace.
using namespace cv;
using tapibench::cvtap::accelerate, tapibench::cvtap::Declared, tapibench::cvtap::is_accelerating,
    tapibench::cvtap::names_in, tapibench::cvtap::watch;

// A parameter list with the types of `parameters` and the names a0, a1 and so on; and those names alone.
#define PARAMETER(z, index, parameters) Declared<void parameters>::Parameter<index> a##index
#define PARAMETERS(parameters) BOOST_PP_ENUM(BOOST_PP_VARIADIC_SIZE parameters, PARAMETER, parameters)
#define ARGUMENTS(parameters) BOOST_PP_ENUM_PARAMS(BOOST_PP_VARIADIC_SIZE parameters, a)

// First, the methods. They are wrapped whenever a factory has made an object of their class.

#define WRAP_FUNCTION(...)
#define WRAP_MEMBER(...)
#define WRAP_CHANGING_MEMBER(...)
#define WRAP_FACTORY(...)
#define WRAP_METHOD(owner, name, parameters)                                       \
  if constexpr (std::is_same_v<Class, owner>)                                      \
    tapibench::cvtap::wrap_method(                                                 \
        object, Declared<void parameters>::whole(&owner::name), #owner "::" #name, \
        []() -> auto& { return "this, " #parameters; });

template <class Class>
static void wrap_methods([[maybe_unused]] const Class* object) {
#include "signatures.inc"
}

// Then all that has a symbol.

#undef WRAP_FUNCTION
#undef WRAP_MEMBER
#undef WRAP_CHANGING_MEMBER
#undef WRAP_FACTORY
#undef WRAP_METHOD
#define WRAP_METHOD(...)

// Only a template can spell parameters that were deduced, and a friend that a template defines is an ordinary
// function of its namespace. So the template's one instance defines the wrapper, and a pointer to the wrapper
// makes the compiler emit it.
#define WRAP_FUNCTION(returns, scope, prefix, name, parameters) \
  DEFINE_AS_FRIEND(BOOST_PP_CAT(WrapperOnLine, __LINE__), returns, scope, prefix, name, parameters)
#define DEFINE_AS_FRIEND(Definer, returns, scope, prefix, name, parameters)                                  \
  namespace scope {                                                                                          \
  template <class Pointer>                                                                                   \
  struct Definer;                                                                                            \
  template <class... Types>                                                                                  \
  struct Definer<returns (*)(Types...)> {                                                                    \
    friend returns name(Types... values) {                                                                   \
      static constexpr auto kNames = names_in<sizeof...(Types)>(#parameters);                                \
      TAPIBENCH_FIND_REAL(returns, (Types...));                                                              \
      if (is_accelerating())                                                                                 \
        return accelerate(prefix #name, kNames.data(), __builtin_return_address(0), real, real, values...);  \
      return watch(prefix #name, kNames.data(), real, values...);                                            \
    }                                                                                                        \
  };                                                                                                         \
  template struct Definer<decltype(Declared<returns parameters>::whole(name))>;                              \
  __attribute__((used)) static const auto BOOST_PP_CAT(k,                                                    \
                                                       Definer) = Declared<returns parameters>::whole(name); \
  }

#define DEFINE_MEMBER(Class, returns, name, parameters, qualifier)                                           \
  returns cv::Class::name(PARAMETERS(parameters)) qualifier {                                                \
    static constexpr auto kNames = names_in("this, " #parameters);                                           \
    TAPIBENCH_FIND_REAL(returns, (qualifier Class&, PARAMETERS(parameters)));                                \
    const auto on_mat = [](qualifier Mat& image, PARAMETERS(parameters)) -> decltype(auto) {                 \
      return image.name(ARGUMENTS(parameters));                                                              \
    };                                                                                                       \
    if (is_accelerating())                                                                                   \
      return accelerate(#Class "::" #name, kNames.data(), __builtin_return_address(0), real, +on_mat, *this, \
                        ARGUMENTS(parameters));                                                              \
    return watch(#Class "::" #name, kNames.data(), real, *this, ARGUMENTS(parameters));                      \
  }
#define WRAP_MEMBER(returns, name, parameters) \
  DEFINE_MEMBER(Mat, returns, name, parameters, const) DEFINE_MEMBER(UMat, returns, name, parameters, const)
#define WRAP_CHANGING_MEMBER(name, parameters) \
  DEFINE_MEMBER(Mat, Mat&, name, parameters, ) DEFINE_MEMBER(UMat, UMat&, name, parameters, )

#define WRAP_FACTORY(owner, name, parameters)                                                       \
  Ptr<owner> name(PARAMETERS(parameters)) {                                                         \
    static constexpr auto kNames = names_in(#parameters);                                           \
    TAPIBENCH_FIND_REAL(Ptr<owner>, parameters);                                                    \
    Ptr<owner> made = watch(&#name[sizeof "cv::" - 1], kNames.data(), real, ARGUMENTS(parameters)); \
    wrap_methods(made.get());                                                                       \
    return made;                                                                                    \
  }

#include "signatures.inc"
