#include "core/os/thread.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
#include <thread>

namespace tapibench::os {
namespace {

int64_t read_ns(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return int64_t{time.tv_sec} * 1000000000 + time.tv_nsec;
}

}  // namespace

int32_t process_id() { return ::getpid(); }

int32_t thread_id() {
  thread_local const auto thread = static_cast<int32_t>(::syscall(SYS_gettid));
  return thread;
}

void around_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  ::pthread_atfork(before, in_parent, in_child);
}

int64_t now_ns() { return read_ns(CLOCK_MONOTONIC); }

double cpu_ms() { return static_cast<double>(read_ns(CLOCK_PROCESS_CPUTIME_ID)) / 1e6; }

double thread_cpu_ms() { return static_cast<double>(read_ns(CLOCK_THREAD_CPUTIME_ID)) / 1e6; }

void sleep_ms(double ms) { std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(ms)); }

}  // namespace tapibench::os
