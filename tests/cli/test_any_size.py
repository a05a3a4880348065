"""Classes that take any size, and inputs that are ROIs."""
import pytest

from harness import PIPELINES, ROOT, SMALL, Run, linux_only, pipeline, tapibench
from random_classes import verdicts, write_program, write_random_program
from test_export import NO_DEVICE, build_and_run, export

SIZED = "frame: {generate: scene, size: $size, type: 8UC1}"
SIZE = "params: {size: 64x48}"
counts_builds = linux_only("it counts builds through a symbol of OpenCV's")


@counts_builds
def test_classes_agree_with_their_references_at_any_size_and_on_rois(tmp_path):
    write_program([(PIPELINES / "canny.yaml", NO_DEVICE), (PIPELINES / "letterbox.yaml", NO_DEVICE),
                   (PIPELINES / "camera_to_network.yaml", NO_DEVICE),
                   (ROOT / "tests/programs/any_size.yaml", ["--device", "opencl-cpu", "--schedule", "safe"])],
                  tmp_path, SMALL)
    faults, counts = verdicts(build_and_run(tmp_path / "main.cpp", tmp_path, "-std=c++11"))
    assert faults == []
    assert counts["canny"] == counts["letterbox"] == 60 and counts["any_size"] > 45 and counts["camera_to_network"] > 25


@counts_builds
def test_random_classes(tmp_path):
    write_random_program(range(3), tmp_path)
    faults, counts = verdicts(build_and_run(tmp_path / "main.cpp", tmp_path, "-std=c++11"))
    assert faults == [] and min(counts.values()) >= 10


def test_what_a_class_says_of_sizes_that_do_not_fit(write, tmp_path):
    spec = write(pipeline("op: add, in: [frame, other]", "op: subtract, in: [add, dark]", "op: roi, rect: [0, 0, 9, 9]",
                          "op: sum", top=SIZE,
                          inputs=f"{SIZED}, other: {{generate: noise, size: $size, type: 8UC1}}, "
                                 "dark: {generate: noise, size: $size, type: 8UC1, resident: true}"))
    export(spec, tmp_path, "--any-size", *NO_DEVICE)
    write("""#include <iostream>
#include "pipeline.hpp"
void attempt(cv::Size resident, cv::Size first, cv::Size second) {
  Pipeline pipeline(cv::Mat(resident, CV_8U, cv::Scalar(1)));
  double total = 0;
  try {
    pipeline(cv::Mat(first, CV_8U, cv::Scalar(2)), cv::Mat(second, CV_8U, cv::Scalar(3)), total);
    std::cout << total << "\\n";
  } catch (const cv::Exception& error) {
    std::cout << error.err << "\\n";
  }
}
int main() {
  std::cout << Pipeline::available() << "\\n";
  attempt({30, 20}, {30, 20}, {30, 20});
  attempt({30, 20}, {30, 20}, {30, 21});
  attempt({30, 20}, {31, 20}, {31, 20});
  attempt({8, 20}, {8, 20}, {8, 20});
  attempt({8, 20}, {0, 0}, {0, 0});
  cv::ocl::setUseOpenCL(false);
  std::cout << Pipeline::available() << "\\n";
}""", "main.cpp")
    assert build_and_run(tmp_path / "main.cpp", tmp_path, "-std=c++11").splitlines() == [
        "1", "324", "'other' is 30x21 CV_8UC1, but with these inputs the pipeline needs it to be 30x20 CV_8UC1",
        "'dark' is 30x20 CV_8UC1, but with these inputs the pipeline needs it to be 31x20 CV_8UC1",
        "the stage roi needs a rect, [X, Y, W, H], that lies inside the image and is not empty",
        "'frame' is 0x0, but each side must be from 1 to 1048576", "0"]


@pytest.mark.parametrize("stage, inputs, message", [
    ("op: sum", "frame: {generate: scene, size: 64x48, type: 8UC1}", "input frame: with --any-size, a parameter must"),
    ("op: blur, ksize: $size.w/16", SIZED, "blur: ksize follows the size"),
    ("op: erode, kernel: {shape: RECT, ksize: $size/8}", SIZED, "erode: kernel follows the size"),
    ("op: erode, iterations: $size.h/24", SIZED, "erode: iterations follows the size"),
    ("op: sum", SIZED + ", level: {fill: $size.w, size: 1x1, type: 8UC1}", "input level: with --any-size, its `fill`"),
    ("op: sum", "frame: {fill: 1, size: $size, type: 8UC1}", "needs an input that each call is given")])
def test_what_cannot_follow_the_size_is_refused_by_name(stage, inputs, message, write):
    spec = write(pipeline(stage, inputs=inputs, top=SIZE))
    refusal = " ".join(tapibench("export", spec, "--any-size", *NO_DEVICE, code=2).stderr.split())
    assert message in refusal and "pipeline.yaml:" in refusal


def test_the_lanes_run_those_kernels_around_calls_and_with_any_ratio_of_areas(write):
    spec = write(pipeline("op: CLAHE", "op: resize, dsize: 20x7, interpolation: AREA, out: less",
                          "op: resize, in: CLAHE, dsize: 99x40, interpolation: AREA, out: more",
                          "op: bilateralFilter, in: frame, d: 3, sigmaColor: 9, sigmaSpace: 1",
                          "op: add, in: [CLAHE, frame]",
                          inputs=SIZED, top="params: {size: 61x48}"))
    run = Run(spec, "--lanes", "mat,native,fused", "--any-size")
    assert all(set(run.statuses(lane).values()) == {"match"} for lane in ("native", "fused"))
    assert run.stage("resize", "fused")["generated"] and run.result["settings"]["any_size"]
