#pragma once

#include <cstdint>
#include <functional>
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

/// A call that is under way.
struct StackFrame {
  uintptr_t address;  ///< Within the calling instruction.
  uintptr_t bottom;   ///< Of the caller's part of the stack. What it has called lies below.
};
/// Gives `visit` each of them, from the innermost, until it returns false.
void walk_stack(bool (*visit)(StackFrame frame, void* data), void* data);

/// Whether a library's constructor is running in this thread, which may then hold the loader's lock.
bool is_called_by_loader();

/// Gives `visit` each function that the file with this code takes from another, and the slot that holds the
/// address to which its calls go. The file stays loaded meanwhile.
void for_each_import(const Code& code, const std::function<void(const char* symbol, void** slot)>& visit);

struct VirtualTable {
  const char* mangled_class;
  void** slots;
};
/// Those, in the library that defines `base`, of the classes that derive straight from it. `base` is the
/// address of a class's std::type_info.
std::vector<VirtualTable> tables_derived_from(const void* base);
/// The place in its class's virtual table of a method. `member` is the bytes of a pointer to the method.
size_t slot_of_method(const void* member);

/// Opens the page that holds this address for writing.
bool make_writable(void* address);

/// A private copy of whole pages. If there is no memory for it, it does nothing.
class PageCopy {
 public:
  PageCopy(void* start, size_t bytes);
  PageCopy(const PageCopy&) = delete;
  PageCopy& operator=(const PageCopy&) = delete;
  ~PageCopy();

  /// Moves it to the pages' own address, whatever is mapped there by now.
  void replace_original();

 private:
  void* original_;
  size_t bytes_;
  void* copy_;
};

/// From now on the process's signals go to other threads than the caller and those that it starts.
void leave_signals_to_others();

/// Loading or using a driver may replace the program's signal handlers. This puts them back.
class SignalHandlers {
 public:
  /// The libraries that this loads count as the driver's.
  void load_driver(const std::function<void()>& load);
  void keep_through(const std::function<void()>& use_driver) const;

 private:
  std::vector<std::string> drivers_libraries_;
};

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
