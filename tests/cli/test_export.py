"""Exported headers, compiled and run as an application would."""
import os
import re
import subprocess

import pytest

from generated_kernels import write_kernels
from harness import (BUILD, CANNY, PIPELINES, ROOT, SMALL, WINDOWS, environment, linux_only, pipeline, program,
                     resolved, tapibench)

NO_DEVICE = ["--device", "cpu"]
COMPILER = (BUILD / "compiler.txt").read_text()


def export(spec, folder, *arguments):
    header = folder / f"{spec.stem}.hpp"
    tapibench("export", spec, "-o", header, *arguments)
    return header.read_text()


def run_program(path):
    # Groups of a GPU's size. In PoCL's own, of 4096, OpenCV's HoughLines writes past its buffer.
    env = environment(OPENCV_OPENCL_DEVICE=":CPU:", OPENCV_OPENCL_CACHE_ENABLE=0, POCL_MAX_WORK_GROUP_SIZE=256)
    return subprocess.run(["wine"] * WINDOWS + [path], env=env, capture_output=True, text=True, check=True).stdout


def build_and_run(source, folder, *flags):
    path = program(folder.name) if WINDOWS else folder / "program"  # Beside the DLLs.
    subprocess.run([COMPILER, "-Wall", "-Wextra", "-Werror", *flags, "-pthread", f"-I{folder}",
                    source, "-o", path, *(BUILD / "opencv-flags.txt").read_text().split()], check=True)
    return run_program(path)


@pytest.mark.parametrize("flags", [["-std=c++11"], ["-std=c++20", "-DTAPIBENCH_PORTABLE_LAUNCH"]], ids=" ".join)
def test_three_headers_in_one_program(flags, tmp_path):
    for name in ("motion", "camera_to_network"):
        export(PIPELINES / f"{name}.yaml", tmp_path, *SMALL, *NO_DEVICE)
    export(ROOT / "tests/programs/awkward.yaml", tmp_path, *NO_DEVICE)
    assert build_and_run(ROOT / "tests/programs/exported.cpp", tmp_path, *flags) == "done\n"


# OpenCV's own kernels, which these stages still run, may find other things than its CPU code.
UNLIKE = ("goodFeaturesToTrack", "Hough", "calcOpticalFlow", "DISOpticalFlow", "ORB", "others", "FAST", "StereoBM",
          "cartToPolar_angle", "compareHist")
VARIABLES = {"cv::OutputArray": "cv::Mat", "const Numbers&": "std::vector<double>"}


def use_of(header):
    """A block of C++ that runs a header's class both ways, and compares the outputs."""
    def pictures(role):
        found = re.findall(rf"^// \w+: (\d+)x(\d+) (\w+), {role}\.$", header, re.MULTILINE)
        return [f"picture({rows}, {cols}, CV_{kind})" for cols, rows, kind in found]

    outputs = re.findall(r"([^,(]+) (\w+)_out\b", header.split("void operator()")[1].split("{")[0])
    lines = [f"{header[3:header.index(':')]} pipeline{{{', '.join(pictures('an input, for the constructor'))}}};"]
    lines += [f"{VARIABLES.get(kind.strip(), kind[:-1])} a_{name}, b_{name};" for kind, name in outputs]
    lines += [f"pipeline{call}({', '.join(pictures('an input') + [f'{side}_{name}' for _, name in outputs])});"
              for call, side in (("", "a"), (".reference", "b"))]
    lines += [f'agree("{name}", a_{name}, b_{name});' for _, name in outputs if not name.startswith(UNLIKE)]
    return "{\n" + "\n".join(lines) + "\n}\n"


@linux_only("it links Linux's libraries")
def test_every_op_is_written_as_cpp_that_agrees_with_its_kernels(tmp_path):
    specs = [PIPELINES / "survey.yaml", PIPELINES / "survey_more.yaml", PIPELINES / "modules/survey_modules.yaml",
             PIPELINES / "modules/faces.yaml", PIPELINES / "bayer.yaml", ROOT / "examples/kernel/sharpen.yaml"]
    uses = "".join(use_of(export(spec, tmp_path, *SMALL, *NO_DEVICE)) for spec in specs)
    (tmp_path / "main.cpp").write_text("".join(f'#include "{spec.stem}.hpp"\n' for spec in specs) + """
#include <iostream>
cv::Mat picture(int rows, int cols, int type) {
  cv::Mat image(rows, cols, type);
  cv::RNG(rows + type).fill(image, cv::RNG::UNIFORM, 1, CV_MAT_DEPTH(type) == CV_32F ? 50 : 256);
  return image;
}
void agree(const char* name, const cv::Mat& a, const cv::Mat& b) {
  const double allowed = (a.depth() < CV_32F ? 1 : 0) + 1e-3 * cv::norm(b, cv::NORM_INF);
  if (b.empty() || cv::norm(a, b, cv::NORM_INF) > allowed) std::cout << name << " ";
}
template <class Entry>
void agree(const char* name, const std::vector<Entry>& a, const std::vector<Entry>& b) {
  if (a.size() != b.size()) std::cout << name << " ";
}
void agree(const char* name, const std::vector<double>& a, const std::vector<double>& b) {
  agree(name, cv::Mat(a), cv::Mat(b));
}
int main() {
""" + uses + 'std::cout << "done";\n}\n')
    assert uses.count("agree(") > 100
    modules = [f"-lopencv_{module}" for module in ("video", "features2d", "objdetect", "calib3d")]
    assert build_and_run(tmp_path / "main.cpp", tmp_path, "-std=c++11", "-Wl,--no-as-needed", *modules) == "done"


@linux_only("no file there has such a name")
def test_a_users_text_stays_text(write, tmp_path):
    words = ')opencl" ??/\\ \u00e9 {ins} */'
    write(f"// {words}\n" + (ROOT / "examples/kernel/sharpen.cl").read_text(), 'a"b.cl')
    spec = write(pipeline("op: kernel, source: 'a\"b.cl', args: [1]",
                          f"op: putText, text: '{words}', org: [1, 20], color: 255"))
    export(spec, tmp_path, *NO_DEVICE)
    write("""#include <iostream>
#include "pipeline.hpp"
int main() {
  const cv::Mat flat(120, 160, CV_8U, cv::Scalar(9));
  cv::Mat out, expected = flat.clone();
  cv::putText(expected, R"x(""" + words + """)x", {1, 20}, cv::FONT_HERSHEY_SIMPLEX, 1, 255);
  Pipeline pipeline;
  pipeline(flat, out);
  std::cout << cv::norm(out, expected);
  try {
    pipeline.reference(flat, out);
  } catch (const cv::Exception& error) {
    std::cout << error.err;
  }
}""", "main.cpp")
    printed = build_and_run(tmp_path / "main.cpp", tmp_path, "-std=c++11")
    assert printed.startswith("0the kernel stage kernel has no `same_as`")


@linux_only("it links Linux's libraries")
def test_the_example_project_builds_and_runs(tmp_path):
    subprocess.run(["cmake", "-S", ROOT / "examples/export", "-B", tmp_path, f"-DTAPIBENCH={BUILD / 'tapibench'}",
                    "-DEXPORT_OPTIONS=--schedule;safe", "-DSIZE=160x120"], check=True, env=environment())
    subprocess.run(["cmake", "--build", tmp_path], check=True, env=environment())
    assert "0 pixels differ" in run_program(tmp_path / "example")


def test_kernels_are_conservative_opencl(tmp_path):
    """As OpenCL C 1.2 for a 32-bit device without doubles."""
    files = write_kernels(tmp_path)
    code = re.sub(r"//.*", "", "".join(file.read_text() for file in files))
    assert all(name in code for name in ("hysteresis_label", "atomic_", "__local", "barrier("))
    assert not re.findall(r"\b(?:u?long\d*|double\d*|half|quad|static|inline|_Pragma|__attribute__)\b", code)
    assert not re.findall(r"convert_\w+(?<!_rte)\(", code)
    subprocess.run(["clang", "-c", "-emit-llvm", "-O0", "-Werror", "-cl-std=CL1.2", "-target", "spir", "-Xclang",
                    "-cl-ext=-all,+cl_khr_byte_addressable_store", *files], cwd=tmp_path, check=True)


def test_without_a_device_it_takes_the_safe_schedule_and_says_so():
    done = tapibench("export", CANNY, *SMALL, "--class", "Edges", OCL_ICD_VENDORS=os.devnull)
    assert "no device to time on" in done.stderr and "no device to time on" in done.stdout
    assert done.stdout.startswith("// Edges: ") and done.stdout.endswith("#endif\n")


def test_explain_names_the_groups_and_why_they_end(write):
    spec = write(pipeline("op: add, in: [image, 1]", "op: bitwise_not", "op: CLAHE", "op: sum"))
    text = " ".join(tapibench("export", spec, "--explain", "--ir", *NO_DEVICE).stdout.split())
    assert "stages: add, bitwise_not kernel: tb_add_bitwise_not" in text and "ends: a UMat call follows" in text
    assert "does not cover the op CLAHE" in text and "[0] = min((f0(x, y)[0] + 1), 255)" in text


def test_a_wrong_kernel_is_not_exported(write, tmp_path):
    tapibench("export", write(pipeline("op: bitwise_not")), "--schedule", "safe", "-o", tmp_path / "a.hpp",
              fault="skip:tb_", code=1)
    assert not (tmp_path / "a.hpp").exists()


@pytest.mark.parametrize("name", ["class", "a b", "9a", "cv", ""])
def test_a_class_name_must_be_one(name):
    assert "--class" in tapibench("export", CANNY, "--class", name, code=2).stderr


def test_a_sweep_is_refused(write):
    spec = write(pipeline("op: blur, ksize: $k", top="sweep: {k: [3, 5]}"))
    assert len(resolved(spec)) == 2 and "--set" in tapibench("export", spec, code=2).stderr
