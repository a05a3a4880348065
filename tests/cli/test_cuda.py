"""The commands and the exported class on a CUDA device, where there is no OpenCL."""
import ctypes
import json
import subprocess

import pytest

from cuda_harness import JETSON, ONCE, WITH_CUDA, build_user_of_classes, fake_only
from generated_kernels import sources_of
from harness import CANNY, PIPELINES, ROOT, SMALL, Run, environment, pipeline, program, tapibench
from random_pipelines import faults, options_for, random_pipeline
from toolchain import is_all_covered


def run(*arguments, **settings):
    return Run(*arguments, counts=ONCE, **{**JETSON, **settings})


def test_devices_lists_it_with_its_lanes():
    device = json.loads(tapibench("devices", "--json", **JETSON).stdout)["devices"][0]
    assert (device["api"], device["type"], device["cuda_index"]) == ("cuda", "gpu", 0)
    assert device["lanes"][:3] == ["mat", "native", "fused"] and "needs OpenCL" in device["missing_lanes"]["umat"]


def test_a_plain_run_skips_umat_and_measures_the_kernels():
    done = run(CANNY, *SMALL)
    assert done.result["device"]["api"] == "cuda" and done.case["floor"]["launch_ms"] > 0
    assert done.umat["status"] == "skipped" and "needs OpenCL" in done.umat["error"]["message"]
    for stage in done.case["lanes"]["native"]["stages"]:
        assert (stage["ran_on"], stage["check"]["max_abs_diff"]) == ("device", 0)
        assert all(kernel["device_ms"] > 0 for kernel in stage["kernels"]) and stage["kernels"]
    fused = done.case["lanes"]["fused"]
    assert fused["status"] == "ok" and fused["streamed"] and fused["end_to_end_pinned"]
    assert fused["peak_device_bytes"] > 0


@pytest.mark.parametrize("arguments, settings, message", [
    (["run", "--lanes", "mat,umat"], {}, "the umat lane needs OpenCL"),
    (["tune"], {}, "the umat lane needs OpenCL"),
    (["run", "--device", "gpu", "--target", "mali"], {}, "--target mali needs OpenCL"),
    (["run", "--device", "cuda:99"], {}, "no usable device matches 'cuda:99'"),
    (["run", "--device", "gpu"], {"CUDA_VISIBLE_DEVICES": "-1"}, "check CUDA_VISIBLE_DEVICES")])
def test_what_cannot_run_there_is_refused(arguments, settings, message):
    assert message in " ".join(tapibench(*arguments, CANNY, *SMALL, code=3, **JETSON, **settings).stderr.split())


@fake_only
def test_beside_opencl_each_command_gets_the_device_that_it_needs(write):
    def api_for(*arguments):
        return Run(write(pipeline("op: bitwise_not")), *arguments, counts=ONCE[2:], **WITH_CUDA).result["device"]["api"]
    assert api_for() == "cuda"
    assert api_for("--lanes", "mat,umat") == api_for("--device", "opencl-cpu") == "opencl"


def test_an_uncovered_stage_runs_on_mat(write):
    done = run(write(pipeline("op: bitwise_not", "op: distanceTransform, distanceType: L2, maskSize: 3", "op: sqrt")))
    stages = done.case["lanes"]["fused"]["stages"]
    assert [stage["placed"] for stage in stages] == ["generated", "mat", "generated"]
    assert set(done.statuses("fused").values()) == {"match"}


def test_a_kernel_of_ones_own_is_opencls(write):
    spec = write(pipeline(f"op: kernel, source: {PIPELINES / 'sliding_box.cl'}, entry: slide_rows, args: [{{int: 3}}], "
                          "global: [120, 1], same_as: {op: blur, ksize: 3x1}"))
    assert "is an OpenCL kernel" in run(spec).case["lanes"]["fused"]["error"]["message"]
    assert "a class for CUDA cannot run" in " ".join(tapibench("export", spec, code=2, **JETSON).stderr.split())


@pytest.mark.parametrize("seed", range(8))
def test_a_random_pipeline_gives_what_mat_gives(seed, write):
    text = random_pipeline(seed)
    done = run(write(text), "--lanes", "mat,native,fused", *options_for(seed, on_cuda=True))
    assert faults(done.case, all_covered=is_all_covered(text)) == []


def test_verify_holds_the_library_kernels_to_mat():
    result = json.loads(tapibench("verify", "--only", "reductions,ranks,canny", "-o", "-", **JETSON).stdout)
    assert {part["outcome"] for part in result["rules"] + result["pipelines"]} == {"match"}


def test_ab_finds_a_slower_pipeline(write):
    def blurs(count):
        return write(pipeline(*["op: medianBlur, ksize: 9"] * count, top="name: blurs"), f"{count}.yaml")
    done = tapibench("ab", blurs(1), blurs(4), "--device", "gpu", "--quick", "--pairs", 3, "--lanes", "fused",
                     code=1, **JETSON)
    assert "fused" in done.stdout


def test_the_ready_made_job_accepts_a_baseline_and_checks_against_it(tmp_path):
    settings = environment(TAPIBENCH=program("tapibench"), BASELINES=tmp_path, BASELINE_RUNS=1, **JETSON)
    for action in ("accept", "check"):
        done = subprocess.run([ROOT / "scripts/board-ci.sh", action, "jetson", CANNY, *SMALL, *map(str, ONCE)],
                              env=settings, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert "fused" in (tmp_path / "board-results/compare.md").read_text()


@fake_only
@pytest.mark.parametrize("how, status, words", [("crash", "crashed", "signal 6"), ("hang", "timeout", "progress"),
                                                ("illegal", "crashed", "CUDA_ERROR_ILLEGAL_ADDRESS")])
def test_a_kernels_fault_ends_only_its_lane(how, status, words, write):
    done = run(write(pipeline("op: bitwise_not", "op: flip, flipCode: 0")), "--timeout", 5, code=4,
               FAKE_CUDA_FAULT=f"{how}:tb_bitwise_not_flip")
    lanes = done.case["lanes"]
    assert [lanes[name]["status"] for name in ("mat", "native", "fused")] == ["ok", "ok", status]
    assert words in lanes["fused"]["error"]["message"]


@pytest.fixture(scope="module")
def user_of_classes(tmp_path_factory):
    return build_user_of_classes(tmp_path_factory.mktemp("classes"))


@pytest.mark.parametrize("settings", [{"TAPIBENCH_CUDA_GRAPHS": 0}, {"TAPIBENCH_CUDA_GRAPHS": 1},
                                      {"FAKE_CUDA_SHARED": 1}])
def test_a_class_takes_mats_gpu_mats_and_streams(settings, user_of_classes):
    assert subprocess.check_output(user_of_classes, env=environment(**JETSON, **settings), text=True) == "done\n"


def test_a_class_says_so_where_there_is_no_device(user_of_classes):
    printed = subprocess.check_output(user_of_classes, env=environment(CUDA_VISIBLE_DEVICES=-1), text=True)
    assert printed == "no device\n"


@fake_only
def test_launches_are_replayed_and_shared_frames_are_not_copied(user_of_classes, tmp_path):
    def lines(**settings):
        log = tmp_path / "-".join(map(str, settings.values()))
        subprocess.run(user_of_classes, env=environment(FAKE_CUDA_LOG=log, **JETSON, **settings), check=True)
        return log.read_text().splitlines()
    apart, replayed = lines(TAPIBENCH_CUDA_GRAPHS=0), lines(TAPIBENCH_CUDA_GRAPHS=1, FAKE_CUDA_SHARED=1)
    assert not any(line.startswith("graph") for line in apart) and any(line.startswith("graph") for line in replayed)
    frames_from_allocate, upload = 6, f"copy host device {160 * 120 * 3}"
    assert apart.count(upload) - replayed.count(upload) == frames_from_allocate


@fake_only
def test_compiled_kernels_are_kept_and_a_damaged_one_is_compiled_again(write, tmp_path):
    def builds():
        done = run(write(pipeline("op: bitwise_not")), "--lanes", "mat,native", XDG_CACHE_HOME=tmp_path)
        assert done.statuses("native") == {"bitwise_not": "match"}
        return {file: file.read_bytes() for file in (tmp_path / "tapibench/cuda").iterdir()}
    whole = builds()
    for file, content in whole.items():
        file.write_bytes(content[:-100])
    again = builds()
    assert whole and all(len(again[file]) == len(content) for file, content in whole.items()
                         if b"tb_bitwise_not" in content)


def test_accelerate_swaps_calls_on_mat(tmp_path):
    scene = [program("tapibench-random-calls"), 3, 8, "mat"]
    as_written = subprocess.check_output(list(map(str, scene)), env=environment(**JETSON), text=True)
    done = tapibench("accelerate", "--wait", "--always", "-o", tmp_path / "report.json", "--", *scene, **JETSON)
    sites = json.loads((tmp_path / "report.json").read_text())["sites"]
    assert done.stdout == as_written and any(site["status"] == "swapped" for site in sites)
    assert not any(site["status"] in ("failed", "differs") for site in sites)


def real_nvrtc():
    for name in ("libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "/usr/local/cuda/lib64/libnvrtc.so"):
        try:
            return ctypes.CDLL(name)
        except OSError:
            continue
    pytest.skip("NVRTC is not installed")


def test_nvrtc_compiles_the_kernels_for_orin():
    nvrtc = real_nvrtc()
    options = (ctypes.c_char_p * 3)(b"-arch=sm_87", b"-fmad=false", b"-default-device")
    names = ["canny", "motion", "document", "camera_to_network", "barcode", "hsv_tracking", "survey", "survey_more"]
    specs = [PIPELINES / f"{name}.yaml" for name in names]
    for source in {source for spec in specs for source in sources_of(spec, *SMALL, "--target", "cuda")}:
        made, size = ctypes.c_void_p(), ctypes.c_size_t()
        assert nvrtc.nvrtcCreateProgram(ctypes.byref(made), source.encode(), b"kernel.cu", 0, None, None) == 0
        status = nvrtc.nvrtcCompileProgram(made, len(options), options)
        nvrtc.nvrtcGetProgramLogSize(made, ctypes.byref(size))
        log = ctypes.create_string_buffer(size.value)
        nvrtc.nvrtcGetProgramLog(made, log)
        assert status == 0, log.value.decode()
