#include "result/shareable.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <regex>

#include "core/base/files.hpp"
#include "core/os/platform.hpp"

namespace tapibench::result {

constexpr const char* kHidden = "(hidden)";

Names shareable_command(const Names& command) {
  const auto is_script = [](const std::string& word) {
    return contains({".py", ".pyc", ".pyw", ".pyz", ".sh", ".bash"}, extension_of(word)) &&
           is_plain_file(word);
  };
  Names kept = {name_of_file(command.at(0))};
  const auto script = std::find_if(command.begin(), command.end(), is_script);
  if (script != command.end() && script != command.begin()) kept.push_back(name_of_file(*script));
  return kept;
}

std::string shareable_text(std::string text, const Names& command) {
  constexpr size_t kShortestSecret = 4;
  for (size_t i = 1; i < command.size(); ++i) {
    for (const std::string& word : {command[i], command[i].substr(command[i].find('=') + 1)}) {
      if (word.size() >= kShortestSecret) boost::replace_all(text, word, kHidden);
    }
  }
  return std::regex_replace(text, std::regex("://[^ ]*@"), std::string("://") + kHidden + "@");
}

std::string shareable_source(const std::string& line) {
  const Names secrets = {"passw", "pwd",     "secret", "token",     "credential",
                         "auth",  "api_key", "apikey", "access_key"};
  const std::string words = lower(line.substr(0, line.find_first_of("\"'")));
  const bool is_secret = words.size() < line.size() &&
                         std::any_of(secrets.begin(), secrets.end(), [&](const std::string& secret) {
                           return words.find(secret) != std::string::npos;
                         });
  return is_secret ? line.substr(0, words.size()) + kHidden : shareable_text(line, {});
}

bool is_known_setting(const std::string& name) {
  // Whole names, since a prefix would also admit variables that nobody has looked at.
  static const Names of_opencv = split(
      "BUFFER_AREA_ALWAYS_SAFE CPU_DISABLE ENABLE_MEMALIGN FOR_OPENMP_DYNAMIC_DISABLE FOR_THREADS_NUM IPP "
      "KMEANS_PARALLEL_GRANULARITY LOG_LEVEL OPENCL_ABORT_ON_BUILD_ERROR OPENCL_ALIGNMENT_MEM_USE_HOST_PTR "
      "OPENCL_BUFFERPOOL_LIMIT OPENCL_BUFFER_FORCE_COPYING OPENCL_BUFFER_FORCE_MAPPING "
      "OPENCL_BUILD_EXTRA_OPTIONS OPENCL_CACHE_CLEANUP OPENCL_CACHE_ENABLE OPENCL_CACHE_LOCK_ENABLE "
      "OPENCL_CACHE_WRITE OPENCL_DEVICE OPENCL_DEVICE_MAX_WORK_GROUP_SIZE "
      "OPENCL_DISABLE_BUFFER_RECT_OPERATIONS OPENCL_ENABLE_MEM_USE_HOST_PTR OPENCL_FORCE "
      "OPENCL_HOST_PTR_BUFFERPOOL_LIMIT OPENCL_IMGPROC_MORPH_SPECIAL_KERNEL OPENCL_PERF_CHECK_BYPASS "
      "OPENCL_PROGRAM_CACHE OPENCL_RAISE_ERROR OPENCL_RUNTIME OPENCL_SVM_BUFFERPOOL_LIMIT OPENCL_SVM_DISABLE "
      "OPENCL_VALIDATE_BINARY_PROGRAMS PARALLEL_BACKEND PARALLEL_PRIORITY_LIST THREAD_POOL_ACTIVE_WAIT_MAIN "
      "THREAD_POOL_ACTIVE_WAIT_PAUSE_LIMIT THREAD_POOL_ACTIVE_WAIT_THREADS_LIMIT "
      "THREAD_POOL_ACTIVE_WAIT_WORKER TRACE",
      ' ');
  static const Names of_others = split(
      "CUDA_CACHE_DISABLE CUDA_VISIBLE_DEVICES GLIBC_TUNABLES LD_PRELOAD MESA_SHADER_CACHE_DISABLE "
      "NEO_CACHE_PERSISTENT OCL_ICD_FILENAMES OCL_ICD_VENDORS OMP_NUM_THREADS OPENCL_VENDOR_PATH "
      "POCL_CPU_MAX_CU_COUNT POCL_DEVICES POCL_KERNEL_CACHE POCL_MAX_PTHREAD_COUNT POCL_MAX_WORK_GROUP_SIZE "
      "RUSTICL_ENABLE",
      ' ');
  std::string rest = name;
  if (strip_prefix(rest, "OPENCV_")) return contains(of_opencv, rest);
  return contains(of_others, name) || name == os::platform().library_path;
}

std::map<std::string, std::string> shareable_settings(std::map<std::string, std::string> variables) {
  for (auto& [name, value] : variables) {
    if (!is_known_setting(name)) value = kHidden;
  }
  return variables;
}

}  // namespace tapibench::result
