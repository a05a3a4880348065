// Stands in for NVRTC: the host's compiler makes a shared object of a source. The "machine code" is its size,
// and then its bytes.
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <regex>
#include <sstream>
#include <string>

namespace {

struct Program {
  std::string source;
  std::string log;
  std::string code;
};

std::string content_of(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

int give_size(const std::string& text, size_t* size) {
  *size = text.size();
  return 0;
}
int give(const std::string& text, char* into) {
  text.copy(into, text.size());
  return 0;
}

}  // namespace

extern "C" {

int nvrtcVersion(int* major, int* minor) {
  *major = 11;
  *minor = 4;
  return 0;
}
int nvrtcGetNumSupportedArchs(int* count) {
  *count = 1;
  return 0;
}
int nvrtcGetSupportedArchs(int* architectures) {
  *architectures = 87;
  return 0;
}
int nvrtcCreateProgram(Program** program, const char* source, const char*, int, const char**, const char**) {
  *program = new Program{source};
  return 0;
}
int nvrtcDestroyProgram(Program** program) {
  delete *program;
  return 0;
}

int nvrtcCompileProgram(Program* program, int, const char* const*) {
  constexpr int kCompilationError = 6;
  std::string folder = std::filesystem::temp_directory_path() / "fake-nvrtc-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return kCompilationError;
  std::ofstream(folder + "/kernel.cpp") << program->source;
  // Which kernels are left once the preprocessor has run decides which entries there are.
  const std::string compiler =
      "cd '" + folder + "' && env -u LD_PRELOAD " TAPIBENCH_COMPILER " -w -std=c++17 ";
  int status = std::system(
      (compiler + "-E -P -include '" TAPIBENCH_DEVICE_HEADER "' kernel.cpp -o plain.cpp 2>log").c_str());
  const std::string plain = content_of(folder + "/plain.cpp");
  std::ofstream entries(folder + "/plain.cpp", std::ios::app);
  const std::regex kernel(R"(\("default"\)\)\)\s+void (\w+))");
  for (std::sregex_iterator found(plain.begin(), plain.end(), kernel), end; found != end; ++found)
    entries << "extern \"C\" unsigned long run_" << (*found)[1]
            << "(unsigned blocks, const char* arguments) { return run_blocks(" << (*found)[1]
            << ", blocks, arguments); }\n";
  entries.close();
  const char* const build =
      "-O1 -ffp-contract=off -fwrapv -fno-strict-aliasing -fno-gnu-unique -fsanitize=alignment "
      "-fsanitize-undefined-trap-on-error -shared -fPIC -nostdlib plain.cpp -lm -o kernel.so 2>log";
  if (status == 0) status = std::system((compiler + build).c_str());
  program->log = content_of(folder + "/log");
  const std::string library = content_of(folder + "/kernel.so");
  program->code = std::to_string(library.size()) + "\n" + library;
  std::filesystem::remove_all(folder);
  return status == 0 ? 0 : kCompilationError;
}

int nvrtcGetProgramLogSize(Program* program, size_t* size) { return give_size(program->log, size); }
int nvrtcGetProgramLog(Program* program, char* into) { return give(program->log, into); }
int nvrtcGetCUBINSize(Program* program, size_t* size) { return give_size(program->code, size); }
int nvrtcGetCUBIN(Program* program, char* into) { return give(program->code, into); }
int nvrtcGetPTXSize(Program* program, size_t* size) { return give_size(program->code, size); }
int nvrtcGetPTX(Program* program, char* into) { return give(program->code, into); }
}
