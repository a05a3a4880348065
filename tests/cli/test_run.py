import json
import math
import statistics

import pytest

from harness import BRIEF, CANNY, PIPELINES, SMALL, Run, pipeline, tapibench

FIVE = ["canny", "multiply", "multiply_large", "sobel_mean_sum", "box_blur"]


@pytest.fixture(scope="module")
def canny():
    return Run(CANNY, *SMALL, "--label", "first", OPENCV_LOG_LEVEL="ERROR",
               counts=["--device", "opencl-cpu", "--processes", "3", "--warmup", "1", "--iterations", "5"])


@pytest.mark.parametrize("name", FIVE)
def test_a_bundled_pipeline_is_timed_and_matches(name):
    run = Run(PIPELINES / f"{name}.yaml", *SMALL)
    assert [case["id"] for case in run.cases] == [f"{name}[size=160x120]"]
    assert set(run.statuses().values()) == {"match"}
    for lane in (run.mat, run.umat):
        assert lane["status"] == "ok"
        assert all(lane[figure]["median_ms"] > 0 for figure in ("resident", "end_to_end", "pipelined"))
        assert lane["resident"]["low_ms"] is None
    assert run.mat["upload"] is None
    assert (run.umat["upload"] is None) == (name == "multiply_large")


def test_intervals_and_speedups_come_from_each_process(canny):
    def medians(lane):
        assert [len(samples) for samples in lane["resident"]["samples_ms"]] == [5, 5, 5]
        return [statistics.median(samples) for samples in lane["resident"]["samples_ms"]]

    logs = [math.log(mat / umat) for mat, umat in zip(medians(canny.mat), medians(canny.umat))]
    reach = 4.30265 * statistics.stdev(logs) / math.sqrt(3)
    assert canny.umat["speedup"]["resident"] == pytest.approx(
        {key: math.exp(statistics.mean(logs) + sign * reach) for key, sign in dict(ratio=0, low=-1, high=1).items()},
        rel=1e-4)


def test_the_result_says_how_to_repeat_it(canny, write):
    result = canny.result
    assert (result["schema"], result["label"]) == ("tapibench.result/1", "first")
    assert result["opencv"]["settings"] == {"OPENCV_LOG_LEVEL": "ERROR"}
    assert result["device"]["type"] == "cpu" and result["device"]["memory_bytes"] > 0
    assert result["host"]["cores"] > 0
    again = Run(write(json.dumps(canny.case["spec"]), "again.json"))
    assert again.case["spec"] == canny.case["spec"]


def test_the_terminal_leads_with_the_answer_and_names_a_cpu_device(canny):
    assert canny.text.index("Resident:") < canny.text.index("End to end:") < canny.text.index("GaussianBlur")
    assert "not a GPU" in canny.text and canny.findings("not-a-gpu")
    assert max(map(len, canny.lines)) <= 100
    assert "\x1b" not in canny.text


def test_an_adaptive_run_uses_five_processes_or_more():
    run = Run(PIPELINES / "multiply.yaml", *SMALL, counts=["--device", "cpu"])
    assert len(run.mat["resident"]["samples_ms"]) >= 5
    assert run.umat is None and run.result["device"] is None


def test_umat_alone_is_still_checked():
    run = Run(CANNY, *SMALL, "--lanes", "umat", "--threads", "1")
    assert run.mat is None and run.umat["speedup"]["resident"] is None
    assert set(run.statuses().values()) == {"match"}
    assert run.result["opencv"]["threads"] == 1


def test_an_overwritten_input_is_restored(write):
    # If `a` were left doubled by an earlier iteration, the chain's ends would differ.
    spec = write(pipeline("op: multiply, in: [a, 2], out: a", "op: sum",
                          inputs="a: {fill: 1, size: 160x120, type: 8UC1, upload: getUMat}"))
    assert Run(spec).umat["chain"] == [{"output": "sum", "max_abs_diff": 0, "differing_fraction": 0, "scalar": True}]


def test_gpu_never_settles_for_a_cpu(tmp_path):
    if any(device["type"] == "gpu" for device in json.loads(tapibench("devices", "--json").stdout)["devices"]):
        pytest.skip("this machine has a GPU")
    done = tapibench("run", CANNY, *SMALL, "--device", "gpu", "-o", tmp_path / "r.json", code=3)
    assert "no usable GPU" in done.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("settings, reason", [
    (dict(OCL_ICD_VENDORS="/nonexistent"), "finds no driver"),
    (dict(OPENCV_OPENCL_RUNTIME="disabled"), "turns OpenCL off"),
    (dict(OPENCV_OPENCL_RUNTIME="/nonexistent.so"), "cannot be loaded"),
])
def test_without_a_device_the_reason_is_given_and_mat_runs(settings, reason):
    assert reason in " ".join(tapibench("devices", **settings).stdout.split())
    assert reason in tapibench("run", CANNY, *SMALL, "--device", "gpu", "-o", "-", code=3, **settings).stderr
    run = Run(CANNY, *SMALL, counts=BRIEF[2:], **settings)
    assert (run.mat["status"], run.umat["status"]) == ("ok", "skipped")
    assert reason in run.text and run.umat["resident"] is None


def test_the_default_name_never_overwrites(tmp_path):
    for _ in range(3):
        tapibench("run", CANNY, *SMALL, "--device", "cpu", *BRIEF[2:], cwd=tmp_path)
    assert len(list((tmp_path / "results").iterdir())) == 3


@pytest.mark.parametrize("arguments, message", [
    (["-o", "/nonexistent/r.json"], "/nonexistent/r.json"),
    (["-o", "/"], "choose another place"),
    (["--processes", "0"], "--processes: must be a whole number from 1"),
    (["--lanes", "umatt"], "did you mean 'umat'"),
    (["--devcie", "gpu"], "did you mean '--device'"),
    (["--set", "sise=8"], "nothing uses the parameter 'sise'"),
])
def test_bad_usage_is_refused_before_measuring(arguments, message):
    done = tapibench("run", CANNY, *arguments, code=2)
    assert message in done.stderr and "Measuring" not in done.stderr and done.stdout == ""


def test_help_version_and_ops():
    assert "--device" in tapibench("run", "--help").stdout
    assert tapibench("--version").stdout.startswith("tapibench 0.")
    assert "sigmaX" in tapibench("ops", "gaussianblur").stdout
    assert "did you mean 'Canny'" in tapibench("ops", "Cany", code=2).stderr
