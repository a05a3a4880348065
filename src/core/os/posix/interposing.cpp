#include "core/os/interposing.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

#include "core/os/library.hpp"
#include "core/os/paths.hpp"

namespace tapibench::os {
namespace {

/// Empty if it is unknown. Nothing may be thrown into the user's program.
std::string own_program() {
  try {
    return program_path();
  } catch (const std::system_error&) {
    return "";
  }
}

}  // namespace

void* first_symbol(const char* name) { return ::dlsym(RTLD_DEFAULT, name); }

void* next_symbol(const char* name) { return ::dlsym(RTLD_NEXT, name); }

void* symbol_if_loaded(const char* library, const char* name) {
  void* const handle = ::dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  return handle != nullptr ? ::dlsym(handle, name) : nullptr;
}

void forget_loader_errors() { ::dlerror(); }

const char* symbol_at(const void* address) {
  Dl_info info{};
  return ::dladdr(address, &info) != 0 ? info.dli_sname : nullptr;
}

std::vector<Code> loaded_code() {
  std::vector<Code> code;
  ::dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* into) {
        for (int i = 0; i < info->dlpi_phnum; ++i) {
          const ElfW(Phdr)& part = info->dlpi_phdr[i];
          const uintptr_t start = info->dlpi_addr + part.p_vaddr;
          if (part.p_type == PT_LOAD && (part.p_flags & PF_X) != 0)
            static_cast<std::vector<Code>*>(into)->push_back(
                {start, start + part.p_memsz, info->dlpi_addr,
                 *info->dlpi_name != '\0' ? info->dlpi_name : own_program()});
        }
        return 0;
      },
      &code);
  return code;
}

void walk_stack(bool (*visit)(StackFrame frame, void* data), void* data) {
  auto step = [&](_Unwind_Context* context) {
    const uintptr_t after_call = _Unwind_GetIP(context);
    return after_call != 0 && visit({after_call - 1, _Unwind_GetCFA(context)}, data);
  };
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* call) {
        return (*static_cast<decltype(step)*>(call))(context) ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &step);
}

bool is_called_by_loader() {
  const auto look = [](StackFrame frame, void* found) {
    Dl_info info{};
    ::dladdr(reinterpret_cast<void*>(frame.address), &info);  // NOLINT(performance-no-int-to-ptr)
    const bool is_loader =
        info.dli_fbase != nullptr && reinterpret_cast<uintptr_t>(info.dli_fbase) == ::getauxval(AT_BASE);
    *static_cast<bool*>(found) = is_loader;
    return !is_loader;
  };
  bool found = false;
  walk_stack(look, &found);
  return found;
}

bool make_writable(void* address) {
  const auto page = static_cast<uintptr_t>(::sysconf(_SC_PAGESIZE));
  return ::mprotect(static_cast<char*>(address) - reinterpret_cast<uintptr_t>(address) % page, page,
                    PROT_READ | PROT_WRITE) == 0;
}

PageCopy::PageCopy(void* start, size_t bytes)
    : original_(start),
      bytes_(bytes),
      copy_(::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
  if (copy_ != MAP_FAILED) std::memcpy(copy_, start, bytes);
}

PageCopy::~PageCopy() {
  if (copy_ != MAP_FAILED) ::munmap(copy_, bytes_);
}

void PageCopy::replace_original() {
  if (copy_ != MAP_FAILED &&
      ::mremap(copy_, bytes_, bytes_, MREMAP_MAYMOVE | MREMAP_FIXED, original_) != MAP_FAILED)
    copy_ = MAP_FAILED;
}

void leave_signals_to_others() {
  sigset_t blocked;
  ::sigfillset(&blocked);
  // A thread's own faults cannot go elsewhere.
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) ::sigdelset(&blocked, number);
  ::pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
}

void SignalHandlers::load_driver(const std::function<void()>& load) {
  const std::vector<std::string> before = loaded_libraries();
  load();
  for (const std::string& library : loaded_libraries()) {
    if (std::count(before.begin(), before.end(), library) == 0) drivers_libraries_.push_back(library);
  }
}

void SignalHandlers::keep_through(const std::function<void()>& use_driver) const {
  std::array<struct sigaction, NSIG> before{};
  for (int number = 1; number < NSIG; ++number) ::sigaction(number, nullptr, &before[number]);
  use_driver();
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction now {};
    // On a CPU, the driver needs SIGFPE, since a kernel may divide by 0.
    if (number == SIGFPE || ::sigaction(number, nullptr, &now) != 0 ||
        now.sa_handler == before[number].sa_handler)
      continue;
    const std::string owner = library_at(reinterpret_cast<const void*>(now.sa_handler));
    if (std::count(drivers_libraries_.begin(), drivers_libraries_.end(), owner) > 0)
      ::sigaction(number, &before[number], nullptr);
  }
}

void start_again(char** arguments) { ::execv(own_program().c_str(), arguments); }

ThreadEnd::ThreadEnd(void (*call)(void*)) { ::pthread_key_create(&key_, call); }

void ThreadEnd::ask(void* argument) const { ::pthread_setspecific(key_, argument); }

}  // namespace tapibench::os
