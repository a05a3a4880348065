"""Exported headers, compiled and run as an application would."""
import os
import re
import subprocess

import cv2
import numpy
import pytest

from generated_kernels import write_kernels
from harness import (BUILD, CANNY, FAULTS, PIPELINES, ROOT, SMALL, WINDOWS, environment, linux_only, pipeline,
                     program, resolved, tapibench)
from toolchain import COMPILER, OPENCV, OPENCV_FLAGS, opencv_4_only

NO_DEVICE = ["--device", "cpu"]


def export(spec, folder, *arguments):
    header = folder / f"{spec.stem}.hpp"
    tapibench("export", spec, "-o", header, *arguments)
    return header.read_text()


def run_program(path, **settings):
    env = environment(OPENCV_OPENCL_DEVICE=":CPU:", OPENCV_OPENCL_CACHE_ENABLE=0, **settings)
    if WINDOWS and "fault" in settings:
        # OpenCV reads a path in the program's code page, which lacks some letters of this folder's name.
        env["OPENCV_OPENCL_RUNTIME"] = FAULTS.name
    return subprocess.run(["wine"] * WINDOWS + [path], env=env, capture_output=True, text=True, check=True).stdout


def libraries_for(header):
    """Those that the header says it needs."""
    before_5, _, from_5 = re.search(r"It needs OpenCV .*\((.*)\)", header)[1].partition("; from 5.0 ")
    modules = (from_5 if from_5 and OPENCV >= (5, 0) else before_5).split(", ")
    return [f"-lopencv_{module}" for module in modules if module not in ("core", "imgproc")]


def program_in(folder):
    return program(folder.name) if WINDOWS else folder / "program"  # Beside the DLLs.


def build_and_run(source, folder, *flags, **settings):
    path = program_in(folder)
    libraries = [library for header in folder.glob("*.hpp") for library in libraries_for(header.read_text())]
    subprocess.run([COMPILER, "-Wall", "-Wextra", "-Werror", *flags, "-pthread", f"-I{folder}", source, "-o", path,
                    *libraries, *OPENCV_FLAGS], check=True)
    return run_program(path, **settings)


@pytest.mark.parametrize("flags", [["-std=c++11"], ["-std=c++20", "-DTAPIBENCH_PORTABLE_LAUNCH"]], ids=" ".join)
def test_three_headers_in_one_program(flags, tmp_path):
    for name in ("motion", "camera_to_network"):
        export(PIPELINES / f"{name}.yaml", tmp_path, *SMALL, *NO_DEVICE)
    export(ROOT / "tests/programs/awkward.yaml", tmp_path, *NO_DEVICE)
    assert build_and_run(ROOT / "tests/programs/exported.cpp", tmp_path, *flags) == "done\n"


@pytest.mark.parametrize("flags", [[], ["-DTAPIBENCH_PORTABLE_LAUNCH"]], ids=["direct", "portable"])
def test_a_class_treats_its_callers_images_as_opencv_does(flags, tmp_path):
    folder = ROOT / "tests/programs/callers"
    cv2.imwrite(str(tmp_path / "start.png"), (numpy.arange(120 * 160) % 251).astype("uint8").reshape(120, 160))
    for name in ("soft", "brighter", "masked"):
        export(folder / f"{name}.yaml", tmp_path, *NO_DEVICE)
    export(folder / "brightest.yaml", tmp_path, "--input", f"kept={tmp_path}/start.png", *NO_DEVICE)
    # Intel's driver has OpenCV pool its buffers.
    assert build_and_run(folder / "main.cpp", tmp_path, "-std=c++11", *flags,
                         OPENCV_OPENCL_BUFFERPOOL_LIMIT="128MB") == "done\n"


def test_frames_in_flight_from_any_memory(tmp_path):
    folder = ROOT / "tests/programs/callers"
    for name in ("soft", "masked", "found"):
        export(folder / f"{name}.yaml", tmp_path, *NO_DEVICE)
    export(folder / "marked.yaml", tmp_path, "--any-size", *NO_DEVICE)
    assert build_and_run(folder / "streams.cpp", tmp_path, "-std=c++11") == "done\n"
    assert run_program(program_in(tmp_path), OPENCV_OPENCL_BUFFER_FORCE_COPYING=1) == "done\n"


VARIABLES = {"cv::OutputArray": "cv::Mat", "const Numbers&": "std::vector<double>"}
EXACT = "{0, 0, false}"


def tolerance_of(op):
    """As the arguments of `agree`: steps on integers, a share on floats, and whether that is of each element."""
    found = re.search(r"tolerance: +(\d+) on integers(?:; (\S+) of the (\w+))?", tapibench("ops", op).stdout)
    return f"{{{found[1]}, {found[2] or 0}, {str(found[3] == 'element').lower()}}}" if found else EXACT


def use_of(spec, header):
    """A block of C++ that runs a header's class both ways, and compares each output as closely as the header claims."""
    def pictures(role):
        found = re.findall(rf"^// \w+: (\d+)x(\d+) (\w+), {role}\.$", header, re.MULTILINE)
        return [f"picture({rows}, {cols}, CV_{kind})" for cols, rows, kind in found]

    ops = {stage["name"]: stage["op"] for stage in resolved(spec, *SMALL)[0]["spec"]["stages"]}
    exact = re.findall(r"^// (\w+): .* an output; exact", header, re.MULTILINE)
    outputs = re.findall(r"([^,(]+) (\w+)_out\b", header.split("void operator()")[1].split("{")[0])
    lines = [f"{header[3:header.index(':')]} pipeline{{{', '.join(pictures('an input, for the constructor'))}}};"]
    lines += [f"{VARIABLES.get(kind.strip(), kind[:-1])} a_{name}, b_{name};" for kind, name in outputs]
    lines += [f"pipeline{call}({', '.join(pictures('an input') + [f'{side}_{name}' for _, name in outputs])});"
              for call, side in (("", "a"), (".reference", "b"))]
    # An output that no stage is named after is held to the strictest claim.
    lines += [f'agree("{name}", a_{name}, b_{name}, '
              f'{EXACT if name in exact or name not in ops else tolerance_of(ops[name])});'
              for _, name in outputs]
    return "{\n" + "\n".join(lines) + "\n}\n"


def disagreements(specs, folder, **settings):
    uses = "".join(use_of(spec, export(spec, folder, *SMALL, *NO_DEVICE)) for spec in specs)
    files = [ROOT / "tests/programs/agreement.hpp", *(f"{spec.stem}.hpp" for spec in specs)]
    (folder / "main.cpp").write_text("".join(f'#include "{file}"\n' for file in files) + f"int main() {{\n{uses}}}\n")
    printed = build_and_run(folder / "main.cpp", folder, "-std=c++11", **settings)
    verdicts = re.findall(r"^(agrees|differs|empty): (.*)", printed, re.MULTILINE)
    assert len(verdicts) == uses.count("agree(") > 0
    return {name: verdict for verdict, name in verdicts if verdict != "agrees"}


@linux_only("it links Linux's libraries")
@pytest.mark.parametrize("names", [
    ["survey", "survey_more", "bayer"], pytest.param(["modules/survey_modules", "modules/faces"], marks=opencv_4_only)],
    ids=["imgproc", "modules"])
def test_every_op_is_written_as_cpp_that_agrees_with_its_kernels(names, tmp_path):
    """OpenCV's own kernels may find other things than its CPU code, so none of them builds here."""
    prelude = "Every rounding is spelled out"  # Each generated kernel starts with this.
    found = disagreements([PIPELINES / f"{name}.yaml" for name in names], tmp_path, fault=f"onlybuild:{prelude}")
    assert found.items() <= {"CascadeClassifier": "empty", "faces": "empty"}.items()  # Noise has no face.


def test_an_export_does_not_speak_of_a_quick_run(tmp_path):
    printed = tapibench("export", CANNY, *SMALL, *NO_DEVICE, "-o", tmp_path / "canny.hpp").stdout
    assert "Host:" in printed and "Quick" not in printed


def test_a_users_kernel_is_exported(tmp_path):
    assert disagreements([ROOT / "examples/kernel/sharpen.yaml"], tmp_path) == {}


def test_a_class_whose_kernel_is_wrong_disagrees(write, tmp_path):
    spec = write(pipeline("op: bitwise_not", inputs="a: {fill: 1, size: $size, type: 8UC1}", top="params: {size: 1x1}"))
    assert disagreements([spec], tmp_path, fault="skip:tb_") == {"bitwise_not": "differs"}


@pytest.mark.parametrize("kind", ["8UC1", "16UC1", "32FC1"])
def test_a_class_refuses_an_opencv_with_other_arithmetic(kind, tmp_path):
    export(ROOT / "tests/programs/warp.yaml", tmp_path, "--set", f"type={kind}", *NO_DEVICE)
    fitting, other = build_and_run(ROOT / "tests/programs/other_warp.cpp", tmp_path, "-std=c++11",
                                   f"-DIMAGE_TYPE=CV_{kind}").splitlines()
    assert fitting == "it runs" and "the stage warpAffine otherwise" in other and "`tapibench export` again" in other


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
    code = re.sub(r"#if defined\(cl_khr_fp64\).*?#else", "", code, flags=re.DOTALL)
    code = re.sub(r"#if ONE_ITEM.*?#else", "", code, flags=re.DOTALL)  # That is for CPUs.
    assert all(name in code for name in ("hysteresis_label", "atomic_", "__local", "barrier("))
    assert not re.findall(r"\b(?:u?long\d*|double\d*|half|quad|static|inline|_Pragma|__attribute__)\b", code)
    assert not re.findall(r"convert_(?:float\d*|\w+_sat)\(", code)
    subprocess.run(["clang", "-c", "-emit-llvm", "-O0", "-Werror", "-cl-std=CL1.2", "-target", "spir", "-Xclang",
                    "-cl-ext=-all,+cl_khr_byte_addressable_store", *files], cwd=tmp_path, check=True)


def test_without_a_device_it_takes_the_safe_schedule_and_says_so():
    done = tapibench("export", CANNY, *SMALL, "--class", "Edges", OCL_ICD_VENDORS=os.devnull)
    assert "no device to time on" in done.stderr and "no device to time on" in done.stdout
    assert done.stdout.startswith("// Edges: ") and done.stdout.endswith("#endif\n")


def test_explain_names_the_groups_and_why_they_end(write):
    spec = write(pipeline("op: add, in: [image, 1]", "op: bitwise_not", "op: cornerMinEigenVal, blockSize: 3",
                          "op: sum"))
    text = " ".join(tapibench("export", spec, "--explain", "--ir", *NO_DEVICE).stdout.split())
    assert "stages: add, bitwise_not kernel: tb_add_bitwise_not" in text and "of OpenCV's follows" in text
    assert "Mat: the compiler does not cover the op cornerMinEigenVal why: its UMat call was not tried" in text
    assert "[0] = min((f0(x, y)[0] + 1), 255)" in text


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
