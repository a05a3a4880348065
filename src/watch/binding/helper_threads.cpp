#include "watch/binding/helper_threads.hpp"

#include <algorithm>
#include <system_error>
#include <thread>

namespace tapibench::binding {

void HelperThreads::share(int threads, const std::function<void()>& work) {
  static const int cores = static_cast<int>(std::thread::hardware_concurrency());
  std::unique_lock lock(mutex_);
  if (work_ != nullptr) {
    lock.unlock();
    return work();
  }
  int helpers = std::max(std::min(threads, cores) - 1, 0);
  try {
    for (; started_ < helpers; ++started_) std::thread(&HelperThreads::serve, this).detach();
  } catch (const std::system_error&) {  // The process is at its limit of threads.
    helpers = started_;
  }
  work_ = &work;
  wanted_ = helpers;
  lock.unlock();
  is_wanted_.notify_all();
  work();
  lock.lock();
  wanted_ = 0;  // One that wakes only now has nothing left to do.
  has_finished_.wait(lock, [&] { return working_ == 0; });
  work_ = nullptr;
}

void HelperThreads::serve() {
  std::unique_lock lock(mutex_);
  for (;;) {
    is_wanted_.wait(lock, [&] { return wanted_ > 0; });
    --wanted_;
    ++working_;
    lock.unlock();
    (*work_)();
    lock.lock();
    if (--working_ == 0) has_finished_.notify_one();
  }
}

}  // namespace tapibench::binding
