#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

namespace tapibench::binding {

/// Threads that join in a caller's work. They are started when they are first wanted, and never end, so the
/// object must not either.
class HelperThreads {
 public:
  /// As runtime::StagingCopy::Share. The caller works too, and alone while the helpers serve another.
  void share(int threads, const std::function<void()>& work);

 private:
  [[noreturn]] void serve();

  std::mutex mutex_;
  std::condition_variable is_wanted_;
  std::condition_variable has_finished_;
  const std::function<void()>* work_ = nullptr;
  int started_ = 0;
  int wanted_ = 0;  ///< How many more may join in `work_`.
  int working_ = 0;
};

}  // namespace tapibench::binding
