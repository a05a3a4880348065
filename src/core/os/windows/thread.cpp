#include "core/os/thread.hpp"

#include "core/os/windows/win32.hpp"

namespace tapibench::os {

int32_t process_id() { return static_cast<int32_t>(::GetCurrentProcessId()); }

int32_t thread_id() { return static_cast<int32_t>(::GetCurrentThreadId()); }

void around_fork(void (* /*before*/)(), void (* /*in_parent*/)(), void (* /*in_child*/)()) {}

// MinGW's steady_clock is not always this counter.
int64_t now_ns() {
  constexpr int64_t kGiga = 1000000000;
  LARGE_INTEGER rate{};
  LARGE_INTEGER count{};
  ::QueryPerformanceFrequency(&rate);
  ::QueryPerformanceCounter(&count);
  return count.QuadPart / rate.QuadPart * kGiga + count.QuadPart % rate.QuadPart * kGiga / rate.QuadPart;
}

namespace {

template <class Ask>
double cpu_ms_of(HANDLE subject, Ask ask) {
  FILETIME unused{};
  FILETIME kernel{};
  FILETIME user{};
  ask(subject, &unused, &unused, &kernel, &user);
  const auto ms = [](FILETIME time) {
    return static_cast<double>(uint64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime) / 1e4;
  };
  return ms(kernel) + ms(user);
}

}  // namespace

double cpu_ms() { return cpu_ms_of(::GetCurrentProcess(), ::GetProcessTimes); }

double thread_cpu_ms() { return cpu_ms_of(::GetCurrentThread(), ::GetThreadTimes); }

void sleep_ms(double ms) {
  constexpr DWORD kHighResolution = 2;  // CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, which MinGW lacks.
  if (ms <= 0) return;
  const File timer = own(::CreateWaitableTimerExW(nullptr, nullptr, kHighResolution, TIMER_ALL_ACCESS));
  LARGE_INTEGER due{};
  due.QuadPart = -static_cast<LONGLONG>(ms * 1e4);
  check(::SetWaitableTimer(handle_of(timer), &due, 0, nullptr, nullptr, FALSE));
  ::WaitForSingleObject(handle_of(timer), INFINITE);
}

}  // namespace tapibench::os
