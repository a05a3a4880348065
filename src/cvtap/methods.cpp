#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "wrap.hpp"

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
  const auto page = static_cast<uintptr_t>(::sysconf(_SC_PAGESIZE));
  if (::mprotect(reinterpret_cast<char*>(slot) - reinterpret_cast<uintptr_t>(slot) % page, page,
                 PROT_READ | PROT_WRITE) == 0)
    *slot = wrapper;
  errno = error;
}

}  // namespace tapibench::cvtap
