#include <gtest/gtest.h>

#include <cstring>
#include <filesystem>
#include <system_error>
#include <thread>

#include "core/os/environment.hpp"
#include "core/os/file.hpp"
#include "core/os/library.hpp"
#include "core/os/paths.hpp"
#include "core/os/platform.hpp"
#include "core/os/system.hpp"
#include "core/os/thread.hpp"
#include "harness/device/host.hpp"

namespace tapibench::os {
namespace {

std::error_code refusal_of(const std::string& path, File::Mode mode) {
  try {
    const File file(path, mode);
  } catch (const std::system_error& error) {
    return error.code();
  }
  return {};
}

TEST(Os, FilesOfAnyNameFailAlikeOnEverySystem) {
  const std::string folder = make_private_folder();
  const std::string path = folder + "/кадр 画像.bin";
  EXPECT_EQ(kind_of(path), Kind::kMissing);
  EXPECT_EQ(refusal_of(path, File::Mode::kRead), std::errc::no_such_file_or_directory);
  File(path, File::Mode::kCreate).write("one\n");
  File(path, File::Mode::kAppend).write("two\n");
  EXPECT_EQ(refusal_of(path, File::Mode::kCreate), std::errc::file_exists);
  EXPECT_EQ(refusal_of(folder, File::Mode::kWrite), std::errc::is_a_directory);
  EXPECT_EQ(kind_of(path), Kind::kRegular);
  EXPECT_EQ(kind_of(platform().null_device), Kind::kOther);
  EXPECT_TRUE(is_same_file(path, folder + "/./кадр 画像.bin"));

  File(folder + "/old", File::Mode::kCreate).write("old");
  EXPECT_FALSE(is_same_file(path, folder + "/old"));
  rename(path, folder + "/old");
  EXPECT_EQ(File(folder + "/old", File::Mode::kRead).tail(), "one\ntwo\n");
  EXPECT_EQ(std::filesystem::remove_all(folder), 2U);
}

TEST(Os, AMappingOutlivesItsFileAndIsShared) {
  constexpr size_t kBytes = 1 << 16;
  Mapping first;
  Mapping second;
  {
    const File file = File::anonymous();
    file.reserve(kBytes, kBytes);
    EXPECT_EQ(file.size(), 2 * kBytes);
    first = Mapping(file, kBytes, kBytes);
    second = Mapping(file, 0, 2 * kBytes);
  }
  std::memcpy(first.data(), "seen", 5);
  EXPECT_STREQ(static_cast<char*>(second.data()) + kBytes, "seen");
}

TEST(Os, AClearedFileIsWrittenFromItsStart) {
  const File file = File::anonymous();
  file.write("a long log");
  file.clear();
  file.write("new");
  EXPECT_EQ(file.tail(), "new");
  EXPECT_EQ(file.tail(2), "ew");
  char byte = 0;
  EXPECT_THROW(file.read_at(3, &byte, 1), std::system_error);
}

TEST(Os, APipeTellsSilenceFromItsEnd) {
  Pipe pipe;
  char byte = 0;
  EXPECT_EQ(pipe.reader.await(&byte, 1, 1), std::nullopt);
  pipe.writer.write("x");
  pipe.writer = {};
  EXPECT_EQ(pipe.reader.await(&byte, 1), 1U);
  EXPECT_EQ(byte, 'x');
  EXPECT_EQ(pipe.reader.await(&byte, 1), 0U);
}

TEST(Os, PatternsChooseTheSameFilesOnEverySystem) {
  for (const char* pattern : {"*.png", "f(?)+[0-4].png", "f(1)+[!5-9].*", "f(1)+3.png"})
    EXPECT_TRUE(matches(pattern, "f(1)+3.png")) << pattern;
  for (const char* pattern : {"*.PNG", "f(?)+[5-9].png", "f(1)+[!3].png", "f...+3.png", "f(1)+[3.png"})
    EXPECT_FALSE(matches(pattern, "f(1)+3.png")) << pattern;
}

TEST(Os, VariablesAndLibraries) {
  set_variable("TAPIBENCH_TEST_VALUE", "größe=1");
  EXPECT_EQ(variable("TAPIBENCH_TEST_VALUE"), "größe=1");
  EXPECT_EQ(current_environment().at("TAPIBENCH_TEST_VALUE"), "größe=1");
  EXPECT_EQ(current_environment().count(variable_key("PATH")), 1U);
  EXPECT_EQ(variable("TAPIBENCH_TEST_UNSET"), std::nullopt);
  EXPECT_FALSE(Library::try_to_load("no-such-library"));
  EXPECT_THROW(Library("no-such-library"), std::runtime_error);
}

TEST(Os, ThreadsClocksAndMemory) {
  int32_t other = 0;
  std::thread([&] { other = thread_id(); }).join();
  EXPECT_NE(other, thread_id());
  const int64_t before = now_ns();
  sleep_ms(5);
  EXPECT_GE(now_ns() - before, 4000000);
  EXPECT_GE(memory().total, memory().available);
  EXPECT_GT(peak_resident_bytes(), 1U << 20);
  EXPECT_GE(usable_cores(), 1);
}

TEST(Os, VisualStudiosDebugOpenCvIsKnownByItsName) {
  const std::string both = "    Configuration:               Debug Release\n";
  EXPECT_EQ(device::build_type_of(both, "C:/opencv/bin/opencv_world4100d.dll"), "Debug");
  EXPECT_EQ(device::build_type_of(both, "C:/opencv/bin/opencv_core4d.dll"), "Debug");
  EXPECT_EQ(device::build_type_of(both, "C:/opencv/bin/opencv_world4100.dll"), "Release");
  EXPECT_EQ(device::build_type_of(both, "C:/bin/tapibench.exe"), std::nullopt);
  EXPECT_EQ(device::build_type_of("Configuration: Debug", "libopencv_core460.dll"), "Debug");
}

}  // namespace
}  // namespace tapibench::os
