"""`op: kernel`."""
import pytest

from harness import ROOT, SMALL, Run, pipeline, resolved, tapibench

EXAMPLE = ROOT / "examples/kernel/sharpen.yaml"
SOURCE = """__kernel void shift(__global const uchar* src, int src_step, int src_offset,
                    __global uchar* dst, int dst_step, int dst_offset, int rows, int cols, int by) {
  const int x = get_global_id(0), y = get_global_id(1);
  dst[dst_offset + y * dst_step + x] = convert_uchar_sat(src[src_offset + y * src_step + x] + by);
}
"""
SHIFT = "op: kernel, source: mine.cl, args: [{int: 9}]"
CHECKED = SHIFT + ", same_as: {op: add, src2: 9}"


@pytest.fixture
def spec(write):
    def save(*stages, source=SOURCE):
        write(source, "mine.cl")
        return write(pipeline(*stages))
    return save


def test_it_is_timed_traced_and_checked_on_every_lane():
    run = Run(EXAMPLE, *SMALL, "--lanes", "mat,umat,fused")
    for lane in ("umat", "fused"):
        stage = run.stage("kernel", lane)
        assert stage["check"]["status"] == "match" and not stage["check"]["trivial"] and stage["ran_on"] == "device"
        assert stage["time"] and stage["speedup"]
        assert [(k["name"], k["global_size"], k["local_size"]) for k in stage["kernels"]] == [
            ("sharpen", [160, 128], [16, 16])]
    assert [stage["generated"] for stage in run.case["lanes"]["fused"]["stages"]] == [True, False, True]


def test_a_wrong_kernel_is_a_mismatch(spec):
    run = Run(spec(SHIFT + ", same_as: {op: add, src2: 11}"), code=1)
    assert run.stage("kernel")["check"]["max_abs_diff"] == 2
    assert run.stage("kernel")["kernels"][0]["global_size"] == [160, 120]


def test_without_same_as_it_is_unchecked_and_mat_has_no_time_for_it(spec):
    run = Run(spec("op: bitwise_not", SHIFT, "op: blur, ksize: 3"), "--lanes", "mat,umat,fused")
    assert [stage["time"] is not None for stage in run.mat["stages"]] == [True, False, True]
    assert run.mat["status"] == "ok" and run.mat["resident"] is None and run.mat["untimed_stage"] == "kernel"
    for name in ("umat", "fused"):
        assert run.stage("kernel", name)["check"] is None and run.case["lanes"][name]["speedup"]["resident"] is None
        assert run.stage("blur", name)["check"]["status"] == "match" and not run.stage("blur", name)["check"]["trivial"]
    assert "unchecked" in run.text and run.umat["chain"] == []


def test_without_a_device_nothing_after_it_has_a_time(spec, tmp_path):
    tapibench("run", spec("op: bitwise_not", SHIFT, "op: blur, ksize: 3"), "--device", "cpu", "--quick", "-o",
              tmp_path / "r.json")
    rows = tapibench("report", tmp_path / "r.json").stdout.splitlines()
    assert [len(row.split()) > 1 for row in rows if row.split()[:1] in (["bitwise_not"], ["kernel"], ["blur"])] == [
        True, False, False]
    tapibench("compare", tmp_path / "r.json", tmp_path / "r.json")


def test_a_compile_error_is_at_the_users_line(spec):
    run = Run(spec(CHECKED, source=SOURCE.replace("+ by", "+ bye")), code=4)
    assert "mine.cl:4:" in run.umat["error"]["message"] and "mine.cl:4:" in run.text and "'bye'" in run.text
    assert run.mat["status"] == "ok"


@pytest.mark.parametrize("fault, status", [("crash", "crashed"), ("hang", "timeout")])
def test_a_kernel_that_crashes_or_hangs_costs_one_lane(fault, status, spec):
    run = Run(spec(CHECKED), "--timeout", 3, fault=f"{fault}:shift", code=4)
    assert (run.umat["status"], run.umat["error"]["stage"]) == (status, "kernel") and run.mat["resident"]


def test_a_computed_number_may_be_an_argument(spec):
    run = Run(spec("op: minMaxLoc, name: range", "op: kernel, source: mine.cl, in: image, args: [{int: range.minVal}], "
                   "same_as: {op: add, src2: range.minVal}"))
    assert run.stage("kernel")["check"]["max_abs_diff"] == 0


@pytest.mark.parametrize("encode", [lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
                                    lambda text: text.encode("utf-16")], ids=["bom-crlf", "utf-16"])
def test_a_source_as_windows_saves_it_is_the_same(encode, spec):
    assert resolved(spec(CHECKED, source=encode(SOURCE))) == resolved(spec(CHECKED))


@pytest.mark.parametrize("keys, complaint", [
    ("source: mine.cl, args: [9]", "argument 9 of shift is `int by`, but the stage gives a float"),
    ("source: mine.cl", "shift takes 9 arguments, but the stage gives 8"),
    ("source: mine.cl, entry: shifts", "no kernel named 'shifts'; did you mean 'shift'?"),
    ("source: other.cl", "other.cl, which does not exist"),
    ("source: mine.cl, args: [{int: 0.5}]", "must be a whole number"),
    ("source: mine.cl, args: [{int: 9}], digest: abc", "remove `digest`"),
    ("source: mine.cl, args: [{int: 9}], same_as: {op: pyrDown}", "same_as gives 80x60 8UC1"),
    ("source: mine.cl, args: [{int: 9}], same_as: {op: sum}", "makes an image"),
    ("source: mine.cl, args: [{int: 9}], run_on: cpu", "needs a `same_as`"),
])
def test_a_bad_stage_is_refused_at_its_line(keys, complaint, spec):
    message = tapibench("check", spec("op: kernel, " + keys), code=2).stderr
    assert complaint in message and "pipeline.yaml:4:" in message
