#include <cerrno>

#include "core/os/interposing.hpp"
#include "watch/cvtap/wrap.hpp"

namespace tapibench::cvtap {

void replace_method(const void* object, const void* member, void* wrapper, std::atomic<void*>& original) {
  if (object == nullptr || logging_tap() == nullptr || abi_of(nullptr) != Abi::kSame) return;
  void** const slot = *static_cast<void** const*>(object) + os::slot_of_method(member);
  void* unset = nullptr;
  if (*slot == wrapper || !original.compare_exchange_strong(unset, *slot)) return;
  const int error = errno;
  if (os::make_writable(slot)) *slot = wrapper;
  errno = error;
}

}  // namespace tapibench::cvtap
