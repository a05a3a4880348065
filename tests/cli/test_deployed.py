import numpy
import pytest

from harness import BRIEF, PIPELINES, SMALL, Run, pipeline, resolved, tapibench
from toolchain import opencv_4_6_only


@pytest.mark.parametrize("name", ["camera_to_network", "document", "motion"])
def test_a_deployed_pipeline_matches(name):
    run = Run(PIPELINES / f"{name}.yaml", *SMALL)
    assert run.umat["status"] == "ok" and set(run.statuses().values()) == {"match"}


def test_box_methods_are_ranked_and_give_one_picture():
    run = Run(PIPELINES / "box_methods.yaml", "--set", "size=46x40")
    for lane in (run.mat, run.umat):
        assert [way["name"] for way in lane["variants"]] == ["blur", "separable", "sliding", "convolution",
                                                             "integral", "fft"]
        assert all(way["max_abs_diff"] <= 1 and way["time"]["median_ms"] > 0 for way in lane["variants"])
    assert "rank variant lane time" in run.text
    assert run.stage("box_spectrum")["once"] and run.stage("box_spectrum")["time"] is None


def test_variants_that_differ_are_shown_to(write):
    run = Run(write(pipeline("op: copyTo, variant: a", "op: add, in: [image, 3], variant: b")))
    assert run.mat["variants"][1]["max_abs_diff"] == 3 and "within 3" in run.text


def test_state_carries_over_and_frames_cycle(write):
    # If the skipped third launch is seen at the chain's end, three iterations added to the same state.
    spec = write(pipeline("op: add, in: [total, frame], out: total",
                          inputs="frame: {raw: frames.raw, size: 160x120, type: 8UC1}, "
                                 "total: {fill: 0, size: 160x120, type: 8UC1, state: true}"))
    write(b"".join(bytes([value]) * 160 * 120 for value in (1, 10, 100)), "frames.raw")
    for spared, missing in [(1, 10), (2, 100)]:
        run = Run(spec, fault=f"skip:KF,after::{spared},only::1")
        assert run.umat["chain"] == [{"output": "total", "max_abs_diff": missing, "differing_fraction": 1,
                                      "scalar": False}]


@pytest.mark.parametrize("kind, rows, row_bytes, code", [("NV12", 180, 160, "NV12"), ("YUYV", 120, 320, "YUYV")])
def test_a_camera_dump_with_a_stride(kind, rows, row_bytes, code, write):
    pixels = numpy.random.default_rng(1).integers(0, 256, (rows, row_bytes + 32), numpy.uint8)
    write(pixels.tobytes(), "padded.raw")
    write(pixels[:, :row_bytes].tobytes(), "packed.raw")
    write(pixels.tobytes()[:-1], "short.raw")

    def spec(name, stride):
        return write(pipeline(f"op: cvtColor, code: YUV2BGR_{code}",
                              inputs=f"a: {{raw: {name}.raw, size: 160x120, type: {kind}, stride: {stride}}}"))

    packed = resolved(spec("packed", row_bytes))[0]["spec"]["inputs"]["a"]
    run = Run(spec("padded", row_bytes + 32))
    assert run.case["spec"]["inputs"]["a"]["digest"] == packed["digest"] and run.statuses() == {"cvtColor": "match"}
    assert "not whole frames" in tapibench("check", spec("short", row_bytes + 32), code=2).stderr


def test_a_stage_left_on_the_cpu_pays_its_transfers_and_is_no_fallback(write):
    run = Run(write(pipeline("op: bitwise_not", "op: flip, flipCode: 1, run_on: cpu", "op: bitwise_not")),
              "--fail-on", "fallback")
    assert [stage["bytes_to_host"] for stage in run.umat["stages"]] == [0, 160 * 120, 0]
    assert run.stage("bitwise_not_2")["bytes_to_device"] == 160 * 120
    assert not run.findings("cpu-fallback") and not run.findings("hidden-transfer")


def test_sweeps_multiply(write):
    spec = write(pipeline("op: blur, ksize: $k", inputs="a: {fill: 1, size: $size, type: 8UC1}",
                          top="name: p\nsweep: {k: [3, 5]}"))
    assert [case["id"] for case in resolved(spec, "--sweep", "size=8x8,[16, 4]")] == [
        "p[k=3,size=8x8]", "p[k=3,size=16x4]", "p[k=5,size=8x8]", "p[k=5,size=16x4]"]


def test_a_size_sweep_says_that_umat_never_overtakes():
    sweep = [PIPELINES / "multiply.yaml", "--sweep", "size=160x120,16x12"]
    assert {found["verdict"] for found in Run(*sweep).result["crossovers"]} == {"unclear"}  # One process is not sure.
    run = Run(*sweep, fault="slow:KF:20", counts=["--processes", "4", *BRIEF[:2], *BRIEF[4:]])
    assert [(found["figure"], found["verdict"], found["below"]) for found in run.result["crossovers"]] == [
        ("resident", "never", "160x120"), ("end_to_end", "never", "160x120")]
    assert "UMat never overtakes Mat, up to size 160x120" in run.text


def test_tune_leaves_a_slow_stage_on_the_cpu_and_writes_a_pipeline_that_runs(write, tmp_path):
    spec = write(pipeline("op: cvtColor, code: BGR2GRAY", top="params: {size: 160x120}",
                          inputs="a: {generate: scene, size: $size, type: 8UC3}"))
    done = tapibench("tune", spec, "--device", "opencl-cpu", "--quick", "-o", tmp_path / "tuned.yaml",
                     fault="slow:RGB2Gray:10")
    assert "Leave cvtColor on the CPU" in done.stdout and "cv::Mat" in done.stdout
    assert Run(tmp_path / "tuned.yaml").stage("cvtColor")["placed_on_cpu"]
    assert resolved(tmp_path / "tuned.yaml", "--set", "size=8")[0]["id"] == "pipeline_tuned[size=8]"


@opencv_4_6_only
def test_tune_cures_a_race(write):
    spec = write(pipeline("op: warpAffine, M: [[1, 0, 1], [0, 1, 0]], out: line", "op: sum",
                          inputs="line: {values: [[30, 70]], type: 8UC1}"))
    done = tapibench("tune", spec, "--device", "opencl-cpu", "--quick", "-o", "-")
    assert "cures a mismatch" in done.stderr
    assert set(Run(write(done.stdout, "tuned.yaml")).statuses().values()) == {"match"}
    assert "With `tapibench export`" in done.stderr and "a gain over the best UMat of" in done.stderr


def test_tune_refuses_what_it_cannot_do():
    assert "one case" in tapibench("tune", PIPELINES / "multiply.yaml", "--sweep", "size=8,9", code=2).stderr
    tapibench("tune", PIPELINES / "multiply.yaml", *SMALL, OPENCV_OPENCL_RUNTIME="disabled", code=3)
    assert "resident" in tapibench("tune", "p", "--for", "speed", code=2).stderr
