"""The native lane against Mat, and the fused lane against that."""
import glob
import json
import os
import re
import subprocess

import cv2
import numpy
import pytest

from harness import CANNY, PIPELINES, SMALL, Run, command, environment, linux_only, pipeline, tapibench
from random_pipelines import faults, options_for, random_pipeline
from toolchain import is_all_covered

NATIVE = ["--lanes", "mat,native"]
FUSED = ["--lanes", "mat,fused"]
BOTH = ["--lanes", "mat,native,fused"]
ONCE = ["--device", "opencl-cpu", "--processes", "1", "--warmup", "0", "--iterations", "1"]
# PoCL would compile each kernel a second time for OpenCV's cache.
UNCACHED = {"OPENCV_OPENCL_CACHE_ENABLE": 0}
# Hand-written kernels are other code on a GPU than on a CPU, and only a card's generated ones have tiles.
AS_ON_CARD = ["--target", "nvidia"]
ON_BOTH_KINDS = pytest.mark.parametrize("target", [[], AS_ON_CARD], ids=["cpu", "card"])
TWO_STAGES = pipeline("op: add, in: [image, 9]", "op: bitwise_not")


def assert_exact(case):
    assert faults(case) == [], case["id"]
    for name, lane in case["lanes"].items():
        if lane["schedule"]:
            assert [stage["name"] for stage in lane["stages"] if stage["check"]["max_abs_diff"] != 0] == [], name
            assert [output for output in lane["chain"] if output["max_abs_diff"] != 0] == [], name


def spiral(side):
    """A faint line that winds inward, strong only at its outer end."""
    picture = numpy.zeros((side, side), numpy.uint8)
    turns = numpy.linspace(1, 0.05, 20000)
    angle = turns * side / 24 * 2 * numpy.pi
    points = numpy.stack([numpy.cos(angle), numpy.sin(angle)], 1) * turns[:, None] * (side / 2 - 4) + side / 2
    cv2.polylines(picture, [points.astype(numpy.int32)], False, 30, 4)
    cv2.polylines(picture, [points[:20].astype(numpy.int32)], False, 60, 4)
    return cv2.GaussianBlur(picture, (5, 5), 1)


@pytest.mark.parametrize("copying", [0, 1], ids=["zero-copy", "pinned"])
def test_the_five_pipelines_are_exact(copying):
    names = ["canny", "multiply", "multiply_large", "sobel_mean_sum", "box_blur"]
    run = Run(*(PIPELINES / f"{name}.yaml" for name in names), *SMALL, "--lanes", "mat,umat,native",
              OPENCV_OPENCL_BUFFER_FORCE_COPYING=copying)
    for case in run.cases:
        assert_exact(case)
        lane = case["lanes"]["native"]
        assert all(stage["ran_on"] == "device" and stage["allocations"] == 0 for stage in lane["stages"])
        assert all(stage["floor_ms"] > case["floor"]["launch_ms"] > 0 for stage in lane["stages"])
        assert (case["floor"]["upload_gb_per_s"] is None) == (not copying)
        assert lane["speedup_over"]["umat"]["resident"] and lane["host_memory"] == "pinned"
    assert run.stage("cvtColor", "native")["data_bytes"] == run.stage("cvtColor")["data_bytes"] == 160 * 120 * 4
    assert "End to end: native (pinned memory)" in run.text and "than UMat" in run.text and "floor" in run.text


@pytest.mark.parametrize("name", ["camera_to_network", "motion", "document"])
def test_the_deployed_pipelines_fuse_and_are_right(name):
    run = Run(PIPELINES / f"{name}.yaml", *SMALL, *FUSED, counts=ONCE, **UNCACHED)
    lane = run.case["lanes"]["fused"]
    assert faults(run.case) == [] and lane["host_memory"] == "ordinary"
    assert [name for group in lane["groups"] for name in group["stages"]] == list(run.statuses("fused"))
    merged = [name for group in lane["groups"] for name in group["stages"] if len(group["stages"]) > 1]
    assert merged and all(run.stage(name, "fused")["time"] is None for name in merged)
    assert all(group["time"]["median_ms"] > 0 and group["kernels"] for group in lane["groups"])


# In 149 and 402, a sum of floats shares its kernel with a later stage on bytes.
@pytest.mark.parametrize("seed", [*range(16), 149, 402])
def test_random_pipelines_on_random_schedules(seed, write):
    text = random_pipeline(seed)
    run = Run(write(text), *BOTH, *options_for(seed), counts=ONCE, **UNCACHED)
    assert faults(run.case, all_covered=is_all_covered(text)) == []


@ON_BOTH_KINDS
def test_hysteresis_follows_a_long_spiral(target, write, tmp_path):
    picture = spiral(600)
    strong, whole = (numpy.count_nonzero(cv2.Canny(picture, low, 130)) for low in (130, 20))
    assert whole > 30000 and whole > 100 * strong > 0
    cv2.imwrite(str(tmp_path / "spiral.png"), picture)
    spec = write(pipeline("op: Canny, threshold1: 20, threshold2: 130", inputs="a: {file: spiral.png}"))
    assert_exact(Run(spec, *NATIVE, *target, counts=ONCE, **UNCACHED).case)


@ON_BOTH_KINDS
def test_hysteresis_joins_noise_across_tiles_of_an_odd_picture(target, write):
    spec = write(pipeline("op: Canny, threshold1: 100, threshold2: 1100",
                          inputs="a: {generate: noise, size: 203x391, type: 8UC1}"))
    assert_exact(Run(spec, *NATIVE, *target, counts=ONCE, **UNCACHED).case)


def test_sums_that_share_a_word_do_not_carry_into_each_other(write, tmp_path):
    """Black and white take each sum to both ends of its range."""
    cv2.imwrite(str(tmp_path / "a.png"), 255 * numpy.random.default_rng(1).integers(0, 2, (480, 640, 3), "uint8"))
    spec = write(pipeline("op: GaussianBlur, in: a, ksize: 5, borderType: CONSTANT", "op: blur, in: a, ksize: 3x7",
                          "op: filter2D, in: a, ddepth: 16U, kernel: [[-9], [60], [-30], [158]], delta: 9945",
                          inputs="a: {file: a.png}"))
    assert_exact(Run(spec, *FUSED, *AS_ON_CARD, counts=ONCE).case)
    header = tapibench("export", spec, "--device", "cpu", *AS_ON_CARD, "-o", "-").stdout
    assert str(0x00FF00FF) in header


@ON_BOTH_KINDS
def test_a_sum_does_not_overflow(target, write):
    spec = write(pipeline("op: sum", "op: mean, in: white", inputs="white: {fill: 255, size: 4201x4100, type: 8UC1}"))
    assert_exact(Run(spec, *NATIVE, *target, counts=ONCE, POCL_MAX_PTHREAD_COUNT=1).case)


def test_a_deviation_of_four_channels_of_floats(write):
    spec = write(pipeline("op: meanStdDev", inputs="a: {generate: noise, size: 129x26, type: 32FC4}"))
    assert faults(Run(spec, *NATIVE, counts=ONCE, **UNCACHED).case) == []


@ON_BOTH_KINDS
def test_a_large_box_rounds_as_opencv_does_in_every_column(target, write):
    spec = write(pipeline("op: blur, ksize: 22x14", "op: blur, in: a, ksize: 301x3",
                          inputs="a: {generate: noise, size: 47x900, type: 8UC1}"))
    assert_exact(Run(spec, *NATIVE, *target, counts=ONCE, **UNCACHED).case)


def test_state_frames_and_set_up(write):
    spec = write(pipeline("op: blur, in: gain, ksize: 3, once: true", "op: multiply, in: [frame, blur]",
                          "op: multiply, in: [multiply, kept], out: kept",
                          inputs="frame: {generate: noise, size: 160x120, type: 8UC1, range: [1, 3], frames: 3}, "
                                 "gain: {generate: noise, size: 160x120, type: 8UC1, range: [1, 2]}, "
                                 "kept: {fill: 1, size: 160x120, type: 8UC1, state: true}"))
    assert_exact(Run(spec, *BOTH).case)


def test_what_nobody_reads_is_never_written(write):
    lanes = Run(write(pipeline("op: medianBlur, ksize: 3", "op: add, in: [image, 9]", "op: bitwise_not",
                               top="outputs: [bitwise_not]")), *BOTH, counts=ONCE).case["lanes"]
    assert [len(group["kernels"]) for group in lanes["fused"]["groups"]] == [1]
    assert [lanes[name]["peak_device_bytes"] // (160 * 120) for name in ("fused", "native")] == [2, 4]


def test_chains_that_are_written_turn_about_are_one_kernel_each(write):
    """They also reuse a name, so its versions are made in another order than they are written."""
    spec = write(pipeline("op: bitwise_not, in: large, out: work", "op: add, in: [work, 9], out: a",
                          "op: bitwise_not, in: small, out: work", "op: add, in: [work, 7], out: b",
                          "op: absdiff, in: [a, 50], out: work", "op: absdiff, in: [b, 90], out: b",
                          "op: min, in: [work, a], out: a",
                          inputs="large: {generate: scene, size: 160x120, type: 8UC1}, "
                                 "small: {generate: scene, size: 64x40, type: 8UC1}", top="outputs: [a, b, work]"))
    run = Run(spec, *BOTH, "--schedule", "safe", counts=ONCE)
    assert_exact(run.case)
    assert [(len(group["stages"]), len(group["kernels"]), group["check"]["status"])
            for group in run.case["lanes"]["fused"]["groups"]] == [(4, 1, "match"), (3, 1, "match")]


def test_a_searched_schedule_is_cached_and_brief_runs_never_search(write, tmp_path):
    def origin(*arguments, counts):
        run = Run(write(TWO_STAGES), *FUSED, *arguments, counts=counts, XDG_CACHE_HOME=tmp_path)
        return run.case["lanes"]["fused"]["schedule"]["origin"]

    assert origin(counts=ONCE) == "safe"
    subprocess.run(command("export", write(TWO_STAGES), "--explain"), env=environment(XDG_CACHE_HOME=tmp_path),
                   check=True, capture_output=True)
    assert origin("--cold", counts=ONCE) == "cached"
    assert origin("--schedule", "safe", counts=ONCE) == "safe"
    [cached] = tmp_path.glob("tapibench/schedules/*.json")
    for damaged in ('{"kernels": [{"first": 1, "last": 99, "style": {"group_size": 0}}]}', "{"):
        cached.write_text(damaged)
        assert origin(counts=ONCE) == "safe"


def test_a_crash_in_the_floors_kernels_costs_umat_nothing():
    lanes = Run(CANNY, *SMALL, "--lanes", "mat,umat,native", fault="crash:copy_cells", code=4).case["lanes"]
    assert [lanes[name]["status"] for name in ("mat", "umat", "native")] == ["ok", "ok", "crashed"]


def test_a_kernel_that_writes_nothing_is_caught(write):
    assert Run(CANNY, *SMALL, *NATIVE, fault="skip:tb_GaussianBlur", code=1).statuses("native") == {
        "cvtColor": "match", "GaussianBlur": "mismatch", "Canny": "match"}
    lanes = Run(write(TWO_STAGES), *BOTH, fault="skip:tb_add_bitwise_not", code=1).case["lanes"]
    assert [stage["check"]["status"] for stage in lanes["native"]["stages"]] == ["match", "match"]
    assert "where native has" in lanes["fused"]["groups"][0]["check"]["detail"]


@pytest.mark.parametrize("fault, code", [("nobuild:tb_bitwise_not", "kernel-build-failed"),
                                         ("fail:tb_bitwise_not:-5", "kernel-launch-failed")])
def test_a_kernel_that_always_fails_leaves_its_stage_to_umat(fault, code, write):
    run = Run(write(TWO_STAGES), *NATIVE, counts=ONCE, fault=fault, **UNCACHED)
    assert [stage["generated"] for stage in run.case["lanes"]["native"]["stages"]] == [True, False]
    assert [finding["stage"] for finding in run.findings(code)] == ["bitwise_not"]


def test_a_kernel_that_is_too_large_gets_a_smaller_schedule(write):
    run = Run(write(TWO_STAGES), *NATIVE, counts=ONCE, fault="nobuild:uchar16", **UNCACHED)
    stages = run.case["lanes"]["native"]["stages"]
    assert [(stage["generated"], stage["check"]["status"]) for stage in stages] == [(True, "match")] * 2
    assert "smaller schedule" in run.findings("kernel-build-failed")[0]["message"]


def under_oclgrind(spec, log, *arguments, planted=()):
    """With a board's limits. Oclgrind exits with 0 whatever it finds, so its log is the verdict.

    Calls from two threads at once corrupt Oclgrind's heap, so it gets no queues for `submit`'s threads, and one
    core, on which kernels are built one at a time.
    """
    runtime = glob.glob("/usr/lib/oclgrind/liboclgrind-rt.so") + glob.glob("/usr/lib/*/oclgrind/liboclgrind-rt.so")
    env = environment(fault=",".join(["onequeue", *planted]), TAPIBENCH_FAULT_RUNTIME=runtime[0],
                      OCLGRIND_DATA_RACES=1, OCLGRIND_MAX_WGSIZE=64, OCLGRIND_LOCAL_MEM_SIZE=16384)
    done = subprocess.run(command("run", spec, *FUSED, *ONCE, "--no-tap", *arguments, "--worker-log", log, "-o", "-"),
                          env=env, capture_output=True, text=True,
                          preexec_fn=lambda: os.sched_setaffinity(0, [max(os.sched_getaffinity(0))]))
    return json.loads(done.stdout), log.read_text()


EVERY_KIND = pipeline(
    "op: cvtColor, code: BGR2GRAY", "op: GaussianBlur, ksize: 13x3", "op: blur, ksize: 11x3", "op: equalizeHist",
    "op: Canny, threshold1: 20, threshold2: 200", "op: threshold, in: blur, thresh: 0, maxval: 9, type: BINARY|OTSU",
    "op: normalize, in: blur, dtype: 32F", "op: minMaxLoc", "op: sum, in: blur",
    "op: CLAHE, in: blur, tileGridSize: 3x2", "op: medianBlur, in: blur, ksize: 7", "op: moments, in: blur",
    "op: integral, in: blur",
    inputs="a: {generate: noise, size: 131x34, type: 8UC3}")


@linux_only("Oclgrind is a library for Linux")
@pytest.mark.parametrize("schedule", [["--target", "cpu"], ["--schedule", "random:1", "--target", "generic"]],
                         ids=["cpu", "gpu"])
def test_oclgrind_finds_no_race_and_no_bad_access_on_a_small_device(schedule, write, tmp_path):
    result, log = under_oclgrind(write(EVERY_KIND), tmp_path / "log", *schedule)
    device = result["device"]
    assert (device["type"], device["max_work_group_size"], device["local_memory_bytes"]) == ("cpu", 64, 16384)
    assert faults(result["cases"][0]) == []
    assert result["cases"][0]["lanes"]["fused"]["streamed"] is None
    assert log == ""


@linux_only("Oclgrind is a library for Linux")
def test_oclgrind_does_find_a_planted_race(write, tmp_path):
    _, log = under_oclgrind(write(pipeline("op: sum", inputs="a: {fill: 1, size: 40x9, type: 32FC1}")),
                            tmp_path / "log", "--target", "generic", planted=["nobarrier"])
    assert "data race" in log


def test_halving_an_odd_image_by_factors_is_exact(write):
    spec = write(pipeline("op: resize, fx: 0.5, fy: 0.5", inputs="a: {generate: noise, size: 43x31, type: 8UC3}"))
    assert_exact(Run(spec, *NATIVE, counts=ONCE, **UNCACHED).case)


def test_a_mean_and_a_deviation_in_two_buffers_feed_later_stages(write):
    spec = write(pipeline("op: meanStdDev, out: [m, s]", "op: subtract, in: [image, m]", "op: add, in: [subtract, s]"))
    assert set(Run(spec, *FUSED, counts=ONCE, **UNCACHED).statuses("fused").values()) == {"match"}


@pytest.mark.parametrize("target", ["cpu", "mali"])
@pytest.mark.parametrize("stages", [
    ["op: pyrUp", "op: resize, fx: 0.5, fy: 0.5, interpolation: NEAREST"],
    ["op: add, in: [image, 1]", "op: erode", "op: ufunc, in: [image, erode], function: FLOOR_DIVIDE"],
    ["op: blur, ksize: 35x9", "op: dilate, kernel: 19x5"],
], ids=["rows that two funcs scale", "a divisor that a strip carries", "windows wider than a block"])
def test_strips_that_slide(stages, target, write):
    spec = write(pipeline(*stages, inputs="image: {generate: noise, size: 203x391, type: 8UC1}"))
    assert_exact(Run(spec, *FUSED, "--target", target, counts=ONCE, **UNCACHED).case)


def test_a_device_without_fma_keeps_it_only_where_a_rule_is_exact(write):
    spec = write(pipeline("op: convertTo, rtype: 32F, alpha: 0.3, beta: 2", "op: GaussianBlur, ksize: 3"))
    with_it, without = (tapibench("export", spec, "--device", "cpu", "--target", target).stdout
                        for target in ("intel", "mali"))
    fuses = re.compile(r"fma\((v\d|convert)").search  # As a kernel's own code does, and no helper.
    assert fuses(with_it) and not fuses(without)
    exact = write(pipeline("op: accumulateSquare, out: total",
                           inputs="image: {generate: noise, size: 64x8, type: 8UC1}, "
                           "total: {fill: 0, size: 64x8, type: 32FC1, state: true}"), "exact.yaml")
    assert fuses(tapibench("export", exact, "--device", "cpu", "--target", "mali").stdout)
