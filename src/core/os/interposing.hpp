#pragma once

#include <cstdint>
#include <string>
#include <vector>

// What a library needs in order to stand in for another's functions, inside a user's program. Only ELF
// systems have it. "Own" is the program or library into which this is linked.
namespace tapibench::os {

/// The first that any library offers, or null.
void* first_symbol(const char* name);
/// The first after one's own, or null.
void* next_symbol(const char* name);
/// Null unless that library is loaded already. It then stays so.
void* symbol_if_loaded(const char* library, const char* name);
/// So that the program does not find the failures of those calls as its own.
void forget_loader_errors();
/// The offered function that holds this address, or null.
const char* symbol_at(const void* address);

struct Code {
  uintptr_t start;
  uintptr_t end;
  uintptr_t bias;  ///< How far its addresses lie above those in its file.
  std::string path;
};
std::vector<Code> loaded_code();

/// Gives `visit` an address within each call that is under way, from the innermost, until it returns false.
void walk_stack(bool (*visit)(uintptr_t address, void* data), void* data);

/// Opens the page that holds this address for writing.
bool make_writable(void* address);

/// Becomes this program again, from its start. It returns only if that fails.
void start_again(char** arguments);

/// Calls a function as each thread that asked for it ends: after its thread_local objects have gone.
class ThreadEnd {
 public:
  explicit ThreadEnd(void (*call)(void*));
  void ask(void* argument) const;

 private:
  unsigned key_ = 0;
};

}  // namespace tapibench::os
