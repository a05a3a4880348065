#include "tapibench/driver/tracer.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "tapibench/base/descriptor.hpp"
#include "tapibench/base/error.hpp"
#include "tapibench/base/files.hpp"
#include "tapibench/driver/tap_environment.hpp"

namespace tapibench::driver {
namespace {

/// A socket in a folder that only this user can enter.
class Listener {
 public:
  Listener() {
    sockaddr_un address{AF_UNIX, {}};
    const char* wanted = std::getenv("TMPDIR");
    const bool fits =
        wanted != nullptr && *wanted == '/' && std::strlen(wanted) < sizeof address.sun_path / 2;
    folder_ = std::string(fits ? wanted : "/tmp") + "/tapibench-XXXXXX";
    const bool made = ::mkdtemp(folder_.data()) != nullptr;
    path().copy(address.sun_path, sizeof address.sun_path - 1);
    if (!made || ::bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
        ::listen(socket_.get(), SOMAXCONN) != 0) {
      throw std::system_error(errno, std::generic_category(),
                              "cannot make a socket in " + folder_of(folder_));
    }
  }
  ~Listener() {
    ::unlink(path().c_str());
    ::rmdir(folder_.c_str());
  }

  std::string path() const { return folder_ + "/tap"; }

  /// Hands over what has come, waiting for up to `wait_ms`. Returns false if there was nothing.
  bool receive(int wait_ms, const TakeRecord& take) {
    std::vector<pollfd> watched = {{socket_.get(), POLLIN, 0}};
    for (const auto& peer : peers_) watched.push_back({peer.first.get(), POLLIN, 0});
    if (::poll(watched.data(), watched.size(), wait_ms) <= 0) return false;
    for (size_t i = peers_.size(); i-- > 0;) {
      if (watched[i + 1].revents != 0 && !read_from(peers_[i], take))
        peers_.erase(peers_.begin() + static_cast<std::ptrdiff_t>(i));
    }
    if (watched[0].revents != 0) {
      Descriptor peer(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      ucred identity{};
      socklen_t size = sizeof identity;
      if (::getsockopt(peer.get(), SOL_SOCKET, SO_PEERCRED, &identity, &size) == 0)
        peers_.emplace_back(std::move(peer), identity.pid);
    }
    return true;
  }

 private:
  /// Returns false once the peer has gone.
  bool read_from(const std::pair<Descriptor, int>& peer, const TakeRecord& take) {
    constexpr int kRecordsInTurn = 256;
    tap::Record record;
    for (int i = 0; i < kRecordsInTurn; ++i) {
      const ssize_t size = ::recv(peer.first.get(), message_.data(), message_.size(), MSG_DONTWAIT);
      if (size < static_cast<ssize_t>(sizeof record)) return size < 0 && (errno == EAGAIN || errno == EINTR);
      std::memcpy(&record, message_.data(), sizeof record);
      record.name.back() = '\0';
      take(peer.second, record, {message_.data() + sizeof record, size - sizeof record});
    }
    return true;
  }

  std::string folder_;
  Descriptor socket_{::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)};
  std::vector<std::pair<Descriptor, int>> peers_;
  std::vector<char> message_ = std::vector<char>(sizeof(tap::Record) + tap::kLongestLog);
};

}  // namespace

int trace_program(const Names& command, Environment environment, int out_fd, const TakeRecord& take) {
  constexpr int kTickMs = 50;
  constexpr int kLastTurns =
      100;  // More than a socket holds, yet a process that was left running cannot keep us.
  if (!attach_tap(environment))
    throw InputError(std::string(tap::kLibrary) + " is missing; keep it beside tapibench");
  Listener listener;
  environment[tap::kSocketVariable] = listener.path();
  Child child(command, environment, {{STDOUT_FILENO, out_fd}}, false);
  std::optional<int> status;
  while (!(status = child.poll())) {
    listener.receive(kTickMs, take);
    if (const int number = take_signal_to_pass_on()) child.signal(number);
  }
  for (int turn = 0; turn < kLastTurns && listener.receive(0, take);) ++turn;
  return *status;
}

}  // namespace tapibench::driver
