#pragma once

#include <cerrno>
#include <system_error>

namespace tapibench::os {

[[noreturn]] inline void fail(int error = errno) { throw std::system_error(error, std::generic_category()); }

/// A system call's result. One that a signal cut short is made again, and one that failed throws.
template <class Call>
auto checked(Call call) {
  while (true) {
    if (const auto result = call(); result >= 0) return result;
    if (errno != EINTR) fail();
  }
}

}  // namespace tapibench::os
