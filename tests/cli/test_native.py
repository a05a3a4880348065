"""The native kernels against Mat, bit for bit."""
import glob
import json
import random
import subprocess

import cv2
import numpy
import pytest

from harness import CANNY, PIPELINES, SMALL, Run, command, environment, pipeline

NATIVE = ["--lanes", "mat,native"]
ONCE = ["--device", "opencl-cpu", "--processes", "1", "--warmup", "0", "--iterations", "1"]
BORDERS = ["REFLECT_101", "REFLECT", "REPLICATE", "CONSTANT"]


def assert_exact(case):
    lane = case["lanes"]["native"]
    assert lane["status"] == "ok", (case["id"], lane["error"], lane["failures"])
    assert [(stage["name"], stage["check"]["detail"]) for stage in lane["stages"]
            if stage["check"]["max_abs_diff"] != 0] == [], case["id"]
    assert all(output["max_abs_diff"] == 0 for output in lane["chain"]), case["id"]


def random_pipeline(seed):
    """Every op with drawn parameters, some in place."""
    draw = random.Random(seed)

    def odd(most):
        return 1 + 2 * draw.randrange((most + 1) // 2)

    def border():
        return f"borderType: {draw.choice(BORDERS)}"

    box = draw.randint(17, 300), draw.randint(16, 40)
    dx = draw.randint(0, 2)
    return pipeline(
        f"op: cvtColor, in: colour, code: {draw.choice(['BGR2GRAY', 'RGB2GRAY'])}, out: a",
        f"op: GaussianBlur, ksize: {odd(9)}x{odd(9)}, sigmaX: {draw.choice([0, 0.7, 1.5])}, {border()}, out: a",
        f"op: Canny, threshold1: {draw.uniform(0, 20)}, threshold2: {draw.uniform(10, 90)}, "
        f"L2gradient: {seed % 2}, out: a",
        f"op: Canny, in: noise, threshold1: {draw.randint(0, 300)}, threshold2: {draw.randint(600, 1000)}",
        f"op: GaussianBlur, in: noise, ksize: 0, sigmaX: {draw.uniform(2, 6)}, sigmaY: 1.1, {border()}",
        f"op: Sobel, in: noise, dx: {dx}, dy: {draw.randint(dx == 0, 2)}, ksize: {odd(7)}, "
        f"ddepth: {draw.choice(['8U', '16S'])}, {border()}",
        f"op: blur, in: noise, ksize: {draw.randint(1, 16)}x{draw.randint(1, 16)}, {border()}",
        f"op: blur, in: noise, ksize: {box[0]}x{box[1]}, anchor: [{draw.randrange(box[0])}, {draw.randrange(box[1])}], "
        + border(),
        "op: multiply, in: [small, noise], out: small", "op: sum", "op: mean, in: noise",
        top="params: {size: 8}",
        inputs=f"colour: {{generate: scene, size: $size, type: 8UC{draw.choice([3, 4])}, seed: {seed}}}, "
               f"noise: {{generate: noise, size: $size, type: 8UC1, seed: {seed}}}, "
               "small: {generate: noise, size: $size, type: 8UC1, range: [0, 3]}")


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
        stages = case["lanes"]["native"]["stages"]
        assert all(stage["ran_on"] == "device" and stage["allocations"] == 0 for stage in stages)
        assert all(stage["floor_ms"] > case["floor"]["launch_ms"] > 0 for stage in stages)
        assert (case["floor"]["upload_gb_per_s"] is None) == (not copying)
    assert run.stage("cvtColor", "native")["data_bytes"] == run.stage("cvtColor")["data_bytes"] == 160 * 120 * 4
    assert "than UMat" in run.text and "floor" in run.text


@pytest.mark.parametrize("seed", range(4))
def test_random_pipelines_are_exact_at_awkward_sizes(seed, write):
    draw = random.Random(seed)
    sizes = ["1x1", "2x37", "35x1", "17x3", f"{draw.randint(301, 340)}x{draw.randint(41, 70)}", "2111x45"]
    for case in Run(write(random_pipeline(seed)), "--sweep", "size=" + ",".join(sizes), *NATIVE, counts=ONCE).cases:
        assert_exact(case)


def test_hysteresis_follows_a_long_spiral(write, tmp_path):
    picture = spiral(600)
    strong, whole = (numpy.count_nonzero(cv2.Canny(picture, low, 130)) for low in (130, 20))
    assert whole > 30000 and whole > 100 * strong > 0
    cv2.imwrite(str(tmp_path / "spiral.png"), picture)
    spec = write(pipeline("op: Canny, threshold1: 20, threshold2: 130", inputs="a: {file: spiral.png}"))
    assert_exact(Run(spec, *NATIVE, counts=ONCE).case)


def test_a_sum_does_not_overflow(write):
    spec = write(pipeline("op: sum", "op: mean, in: white", inputs="white: {fill: 255, size: 4201x4100, type: 8UC1}"))
    assert_exact(Run(spec, *NATIVE, counts=ONCE, POCL_MAX_PTHREAD_COUNT=1).case)


def test_state_frames_and_set_up(write):
    spec = write(pipeline("op: blur, in: gain, ksize: 3, once: true", "op: multiply, in: [frame, blur]",
                          "op: multiply, in: [multiply, kept], out: kept",
                          inputs="frame: {generate: noise, size: 160x120, type: 8UC1, range: [1, 3], frames: 3}, "
                                 "gain: {generate: noise, size: 160x120, type: 8UC1, range: [1, 2]}, "
                                 "kept: {fill: 1, size: 160x120, type: 8UC1, state: true}"))
    assert_exact(Run(spec, *NATIVE).case)


@pytest.mark.parametrize("stage, why", [("op: medianBlur, ksize: 3", "no native kernel for medianBlur"),
                                        ("op: Sobel, dx: 1, dy: 0, ddepth: 32F", "covers only"),
                                        ("op: mean, mask: image", "no mask"),
                                        ("op: multiply, in: [image, 2]", "not scalars")])
def test_a_stage_without_a_kernel_skips_the_lane(stage, why, write):
    lane = Run(write(pipeline("op: blur, ksize: 3", stage + ", name: odd")), *NATIVE).case["lanes"]["native"]
    assert (lane["status"], lane["error"]["stage"], lane["resident"]) == ("skipped", "odd", None)
    assert why in lane["error"]["message"]


def test_a_crash_in_the_floors_kernels_costs_umat_nothing():
    lanes = Run(CANNY, *SMALL, "--lanes", "mat,umat,native", fault="crash:copy_cells", code=4).case["lanes"]
    assert [lanes[name]["status"] for name in ("mat", "umat", "native")] == ["ok", "ok", "crashed"]


def test_faults_are_pinned_and_never_fall_back():
    assert Run(CANNY, *SMALL, *NATIVE, fault="skip:filter_small", code=1).statuses("native") == {
        "cvtColor": "match", "GaussianBlur": "mismatch", "Canny": "match"}
    lane = Run(CANNY, *SMALL, *NATIVE, fault="fail:canny_link:-5", code=4).case["lanes"]["native"]
    assert (lane["status"], lane["error"]["stage"]) == ("error", "Canny")


def under_oclgrind(spec, log, **settings):
    """With a board's limits. Oclgrind exits with 0 whatever it finds, so its log is the verdict."""
    runtime = glob.glob("/usr/lib/oclgrind/liboclgrind-rt.so") + glob.glob("/usr/lib/*/oclgrind/liboclgrind-rt.so")
    env = environment(**settings)
    env.update({"TAPIBENCH_FAULT_RUNTIME" if settings else "OPENCV_OPENCL_RUNTIME": runtime[0]},
               OCLGRIND_DATA_RACES="1", OCLGRIND_MAX_WGSIZE="64",
               OCLGRIND_LOCAL_MEM_SIZE="16384")
    done = subprocess.run(command("run", spec, "--set", "size=75x21", *NATIVE, *ONCE, "--worker-log", log, "-o", "-"),
                          env=env, capture_output=True, text=True)
    return json.loads(done.stdout), log.read_text()


def test_oclgrind_finds_no_race_and_no_bad_access_on_a_small_device(write, tmp_path):
    result, log = under_oclgrind(write(random_pipeline(0)), tmp_path / "log")
    device = result["device"]
    assert (device["type"], device["max_work_group_size"], device["local_memory_bytes"]) == ("cpu", 64, 16384)
    assert_exact(result["cases"][0])
    assert log == ""


def test_oclgrind_does_find_a_planted_race(tmp_path):
    _, log = under_oclgrind(PIPELINES / "box_blur.yaml", tmp_path / "log", fault="nobarrier")
    assert "data race" in log


def test_a_run_that_measured_nothing_fails(write):
    assert "nothing was measured" in Run(write(pipeline("op: medianBlur, ksize: 3")), "--lanes", "native", code=4).text
