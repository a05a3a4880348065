#include "tapibench/driver/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <system_error>

#include "tapibench/base/descriptor.hpp"
#include "tapibench/base/error.hpp"
#include "tapibench/base/files.hpp"

namespace tapibench::driver {
namespace {

// A signal handler can reach nothing but globals.
std::atomic<bool> interrupt_flag{false};
std::atomic<int> sent_signal{0};

std::vector<char*> c_strings(const Names& strings) {
  std::vector<char*> pointers;
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// A copy numbered above those that a child is given, so that placing one cannot overwrite another.
Descriptor lifted(int fd) {
  constexpr int kAboveChildFds = 32;
  return Descriptor(::fcntl(fd, F_DUPFD_CLOEXEC, kAboveChildFds));
}

}  // namespace

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const char* equals = std::strchr(*entry, '='))
      environment[std::string(*entry, equals - *entry)] = equals + 1;
  }
  return environment;
}

void catch_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    struct sigaction previous {};
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    action.sa_sigaction = [](int caught, siginfo_t* info, void*) {
      interrupt_flag = true;
      if (info->si_code == SI_USER) sent_signal = caught;
    };
    ::sigaction(number, &action, &previous);
    if (number == SIGHUP && previous.sa_handler == SIG_IGN) std::signal(number, SIG_IGN);  // Under nohup.
  }
  std::signal(SIGCHLD, SIG_DFL);  // If the parent left it ignored, no child's end could be waited for.
  // Handlers, unlike SIG_IGN, are not passed on to children.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, [](int) {});
}

bool interrupted() { return interrupt_flag; }

void forget_interrupt() { interrupt_flag = false; }

int take_signal_to_pass_on() { return sent_signal.exchange(0); }

Child::Child(const Names& command, const Environment& environment, const std::map<int, int>& fds,
             bool isolated)
    : isolated_(isolated) {
  Names settings;
  for (const auto& [key, value] : environment) settings.push_back(fmt::format("{}={}", key, value));
  const std::vector<char*> argv = c_strings(command);
  const std::vector<char*> envp = c_strings(settings);
  std::map<int, Descriptor> sources;
  for (const auto& [theirs, ours] : fds) sources[theirs] = lifted(ours);
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  const Descriptor failure(ends[0]);
  Descriptor failure_writer = lifted(Descriptor(ends[1]).get());

  const pid_t parent = ::getpid();
  pid_ = ::fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start " + command[0]);
  if (pid_ == 0) {
    if (isolated) ::setpgid(0, 0);
    ::prctl(PR_SET_PDEATHSIG, isolated ? SIGKILL : SIGTERM);
    for (const auto& [theirs, ours] : sources) ::dup2(ours.get(), theirs);
    if (::getppid() == parent) ::execvpe(argv[0], argv.data(), envp.data());
    const int error = errno;
    ::_exit(::write(failure_writer.get(), &error, sizeof error) < 0 ? 126 : 127);
  }
  failure_writer = Descriptor();
  int error = 0;
  if (::read(failure.get(), &error, sizeof error) > 0) {
    kill();
    throw InputError(fmt::format("cannot start {}: {}", command[0], std::strerror(error)));
  }
}

std::optional<int> Child::poll(int wait_ms) {
  for (int waited = 0; !status_; ++waited) {
    int status = 0;
    if (::waitpid(pid_, &status, WNOHANG) == pid_) {
      status_ = status;
      if (isolated_) ::kill(-pid_, SIGKILL);  // Whatever it started, such as a driver's compiler.
    } else if (waited < wait_ms) {
      ::usleep(1000);
    } else {
      break;
    }
  }
  return status_;
}

void Child::signal(int number) const {
  if (!status_) ::kill(isolated_ ? -pid_ : pid_, number);
}

void Child::kill() {
  // A process stuck inside a kernel driver cannot die, and must not take the run with it.
  constexpr int kPatienceMs = 5000;
  signal(SIGKILL);
  poll(kPatienceMs);
}

std::string describe_exit(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exit code {}", WEXITSTATUS(status));
  const int number = WTERMSIG(status);
  return fmt::format("signal {} ({}{})", number, ::strsignal(number),
                     number == SIGKILL ? ", as when memory runs out" : "");
}

}  // namespace tapibench::driver
