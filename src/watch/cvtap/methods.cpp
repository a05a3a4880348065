#include <cerrno>

#include "core/os/interposing.hpp"
#include "watch/cvtap/wrap.hpp"

namespace tapibench::cvtap {

void replace_method(const void* object, const void* member, void* wrapper, std::atomic<void*>& original) {
  if (object == nullptr || logging_tap() == nullptr || abi_of(nullptr) != Abi::kSame) return;
  // In the Itanium ABI, a pointer to a virtual method holds its offset in the table. x86 adds 1 to that.
  uintptr_t offset = 0;
  std::memcpy(&offset, member, sizeof offset);
  void** const slot = *static_cast<void** const*>(object) + offset / sizeof(void*);
  void* unset = nullptr;
  if (*slot == wrapper || !original.compare_exchange_strong(unset, *slot)) return;
  const int error = errno;
  if (os::make_writable(slot)) *slot = wrapper;
  errno = error;
}

}  // namespace tapibench::cvtap
