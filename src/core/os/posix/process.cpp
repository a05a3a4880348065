#include "core/os/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>

#include "core/os/posix/check.hpp"

namespace tapibench::os {
namespace {

// A signal handler can reach nothing but globals.
std::atomic<bool> interrupt_flag{false};
std::atomic<int> sent_signal{0};  // By another process. A terminal's reach a child by themselves.

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::transform(strings.begin(), strings.end(), pointers.begin(),
                 [](const std::string& text) { return const_cast<char*>(text.c_str()); });
  return pointers;
}

/// In the child, before it becomes the other program.
void hand_over(const Child::Files& files) {
  int stream = STDIN_FILENO;
  for (const File* file : {files.in, files.out, files.error}) {
    if (file != nullptr) ::dup2(static_cast<int>(file->handle()), stream);
    ++stream;
  }
  for (const File* file : files.others) ::fcntl(static_cast<int>(file->handle()), F_SETFD, 0);
}

Ending ending_of(int status) {
  constexpr int kSignalBase = 128;
  if (!WIFSIGNALED(status)) return {WEXITSTATUS(status)};
  const int number = WTERMSIG(status);
  return {kSignalBase + number, "signal " + std::to_string(number) + " (" + ::strsignal(number) +
                                    (number == SIGKILL ? ", as when memory runs out)" : ")")};
}

void send(intptr_t process, bool to_its_group, int number) {
  ::kill(static_cast<pid_t>(to_its_group ? -process : process), number);
}

}  // namespace

void catch_interrupts() {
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

Child::Child(const std::vector<std::string>& command, const Environment& environment, const Files& files,
             bool isolated)
    : leads_group_(isolated) {
  std::vector<std::string> settings;
  for (const auto& [key, value] : environment) settings.emplace_back(key).append("=").append(value);
  const std::vector<char*> argv = c_strings(command);
  const std::vector<char*> envp = c_strings(settings);
  Pipe failure;

  const pid_t parent = ::getpid();
  process_ = checked(::fork);
  if (process_ == 0) {
    if (isolated) ::setpgid(0, 0);
    ::prctl(PR_SET_PDEATHSIG, isolated ? SIGKILL : SIGTERM);
    hand_over(files);
    if (::getppid() == parent) ::execvpe(argv[0], argv.data(), envp.data());
    const int error = errno;
    ::_exit(::write(static_cast<int>(failure.writer.handle()), &error, sizeof error) < 0 ? 126 : 127);
  }
  failure.writer = File();
  if (int error = 0; failure.reader.read(&error, sizeof error) > 0) {
    kill();
    fail(error);
  }
}

Child::~Child() { kill(); }

const std::optional<Ending>& Child::poll(int wait_ms) {
  for (int waited = 0; !ending_; ++waited) {
    int status = 0;
    if (::waitpid(static_cast<pid_t>(process_), &status, WNOHANG) == process_) {
      ending_ = ending_of(status);
      if (leads_group_)
        send(process_, leads_group_, SIGKILL);  // Whatever it started, such as a driver's compiler.
    } else if (waited < wait_ms) {
      ::usleep(1000);
    } else {
      break;
    }
  }
  return ending_;
}

void Child::suspend(bool on) {
  if (!ending_ && std::exchange(is_suspended_, on) != on)
    send(process_, leads_group_, on ? SIGSTOP : SIGCONT);
}

void Child::pass_on_interrupt() const {
  if (const int number = sent_signal.exchange(0); number != 0 && !ending_)
    send(process_, leads_group_, number);
}

void Child::kill() {
  if (!ending_) send(process_, leads_group_, SIGKILL);
  poll(kPatienceMs);
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::strchr("_-+=.,:/%@", c) != nullptr;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

void lower_priority() {
  constexpr int kNiceness = 10;
  ::setpriority(PRIO_PROCESS, 0, kNiceness);
}

void exit_at_once(int code) { ::_exit(code); }

}  // namespace tapibench::os
