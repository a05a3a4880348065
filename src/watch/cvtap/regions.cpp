// Most of OpenCV's functions open a region of its own tracing. Standing in for that names any call, a virtual
// one too.
#include "watch/cvtap/region.hpp"
#include "watch/cvtap/runtime.hpp"

namespace cv::utils::trace::details {

// As in opencv2/core/utils/trace.hpp, which only an OpenCV with tracing declares whole.
class __attribute__((visibility("default"))) Region {
 public:
  struct LocationStaticStorage {
    void* extra;
    const char* name;
    const char* filename;
  };

  explicit Region(const LocationStaticStorage& location);
  void destroy();

 private:
  [[maybe_unused]] void* implementation_ = nullptr;  ///< It puts `flags_` where OpenCV has it.
  int flags_ = 0;  ///< OpenCV's inline destructor calls `destroy` unless this is 0.
};

Region::Region(const LocationStaticStorage& location) {
  using namespace tapibench::cvtap;
  const void* const caller = __builtin_return_address(0);
  if (logging_tap() != nullptr && abi_of(caller) != Abi::kAlien &&
      begin_region({nullptr, nullptr, location.name, location.filename}, caller))
    flags_ = 1;
}

void Region::destroy() { tapibench::cvtap::end_region(); }

}  // namespace cv::utils::trace::details
