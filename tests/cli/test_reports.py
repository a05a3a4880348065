import csv
import io
import json
import re
import statistics
import subprocess
import sys
from xml.etree import ElementTree

import jsonschema
import pytest

from harness import CANNY, PIPELINES, ROOT, SMALL, WINDOWS, Run, pipeline, program, resolved, tapibench

FIXTURE = ROOT / "tests/fixtures/result-0.1.json"
FORMATS = ["table", "markdown", "csv", "junit", "gbench", "gbench-summary"]
HOSTILE = '=cmd|"x",<script>&*a*[b](c)\x1b[31m$\\x$'


def fixture():
    return json.loads(FIXTURE.read_text())


def report(*paths, kind):
    return tapibench("report", *paths, "--format", kind).stdout


def plot(*arguments, code=0):
    done = subprocess.run([sys.executable, ROOT / "scripts/plot.py", *arguments], capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    return done


def closed(schema):
    """The schema, made to refuse fields that it does not list."""
    if not isinstance(schema, dict):
        return [closed(item) for item in schema] if isinstance(schema, list) else schema
    return {**({"additionalProperties": False} if "description" in schema else {}),
            **{key: closed(value) for key, value in schema.items()}}


def test_real_results_fit_the_schema_and_it_lists_every_field():
    validator = jsonschema.Draft202012Validator(closed(json.loads((ROOT / "docs/result.schema.json").read_text())))
    results = [Run(CANNY, *SMALL, "--lanes", "mat,umat,native,fused", "--fps", "200", fault="fail:stage1:-5").result,
               Run(CANNY, *SMALL, fault="crash:stage1", code=4).result,
               Run(CANNY, "--sweep", "size=160x120,8x8", "--lanes", "mat,native").result,
               Run(CANNY, *SMALL, "--lanes", "mat").result]
    for result in results + [json.loads(path.read_text()) for path in (ROOT / "results").glob("*.json")]:
        validator.validate(result)
    results[0]["cases"][0]["lanes"]["umat"]["stages"][0]["ran_on"] = "gpu"
    assert not validator.is_valid(results[0])


def test_a_released_result_opens_whole_and_its_specs_still_give_its_inputs(write):
    cases = fixture()["cases"]
    rows = list(csv.DictReader(io.StringIO(report(FIXTURE, kind="csv"))))
    assert [(row["case"], row["lane"], row["stage"], float(row["median_ms"]), row["ran_on"]) for row in rows] == [
        (case["id"], name, stage["name"], stage["time"]["median_ms"], stage["ran_on"]) for case in cases
        for name in ("mat", "umat", "native") for stage in case["lanes"][name]["stages"]]
    assert resolved(write(json.dumps(cases[0]["spec"]), "spec.json"))[0]["spec"] == cases[0]["spec"]
    assert "with mean on the CPU" in " ".join(report(FIXTURE, kind="table").split())


def test_a_released_result_with_fields_that_have_gone_keeps_its_speed_up_over_umat(write):
    result = fixture()
    case = result["cases"][0]
    case["lanes"]["native"]["speedup_over_umat"]["resident"] = {"ratio": 7.77, "low": 7.5, "high": 8}
    case["throttling"] = {"dropped_processes": 2}
    jsonschema.validate(result, json.loads((ROOT / "docs/result.schema.json").read_text()))
    assert "native is 7.77x faster than UMat" in report(write(json.dumps(result), "r.json"), kind="table")


def test_unknown_fields_are_ignored(write):
    result = fixture()
    result["future"] = result["cases"][0]["lanes"]["umat"]["stages"][0]["future"] = {"a": [1]}
    assert report(write(json.dumps(result), "r.json"), kind="table") == report(FIXTURE, kind="table")


@pytest.mark.parametrize("damage, message", [
    (lambda text: text[:len(text) // 2], "truncated"),
    (lambda text: '{"benchmarks": []}', "not a tapibench result"),
    (lambda text: "name: canny", "not a tapibench result"),
    (lambda text: "[" * 1000000, "not a tapibench result"),
    (lambda text: text.replace("result/1", "result/2"), "newer"),
    (lambda text: re.sub(r'"median_ms": [^,]*', '"median_ms": "fast"', text), "damaged"),
    (lambda text: text.replace('"lanes"', '"lines"'), "damaged"),
])
def test_a_bad_result_is_refused_by_name(damage, message, write, tmp_path):
    path = write(damage(FIXTURE.read_text()), "bad.json")
    for done in (tapibench("report", path, code=2), tapibench("compare", FIXTURE, path, code=2),
                 plot(path, "-o", tmp_path / "p.png", code=2)):
        assert "bad.json: " in done.stderr and message in done.stderr.split("bad.json")[1] and done.stdout == ""


def test_google_benchmarks_formats():
    timing = fixture()["cases"][0]["lanes"]["umat"]["resident"]
    name = fixture()["cases"][0]["id"] + "/umat/resident"
    full, summary = (json.loads(report(FIXTURE, kind=kind)) for kind in ("gbench", "gbench-summary"))
    assert [entry["repetition_index"] for entry in full["benchmarks"] if entry["name"] == name] == list(
        range(len(timing["samples_ms"])))
    median, = (entry for entry in full["benchmarks"] if entry["name"] == name + "_median")
    assert median["real_time"] == pytest.approx(statistics.median(map(statistics.median, timing["samples_ms"])))
    entry, = (entry for entry in summary["benchmarks"] if entry["name"] == name)
    assert (entry["real_time"], entry["time_unit"]) == (pytest.approx(timing["median_ms"]), "ms")
    assert summary["context"]["caches"] == []  # Bencher requires it.


def test_junit_has_the_gates_failures_and_the_lanes_errors(write):
    result = Run(PIPELINES / "multiply.yaml", CANNY, *SMALL, fault="skip:KF,crash:stage1", code=4).result
    root = ElementTree.fromstring(report(write(json.dumps(result), "r.json"), kind="junit"))
    assert [(suite.get("failures"), suite.get("errors")) for suite in root] == [("1", "0"), ("0", "1")]
    assert root.find(".//testcase[failure]").get("name") == "umat/stage/multiply"


def test_junit_does_not_pass_a_run_that_was_cut_short(write):
    root = ElementTree.fromstring(report(write(json.dumps({**fixture(), "interrupted": True}), "r.json"), kind="junit"))
    assert root.find(".//testcase[error]").get("name") == "complete"


def test_runs_that_differ_are_not_shown_as_one(write):
    def changed(part, **values):
        return write(json.dumps({**fixture(), part: {**fixture()[part], **values}}), part + ".json")

    assert "OpenCV 9.9" in report(FIXTURE, changed("opencv", version="9.9"), kind="table")
    assert "with Cortex-A53" in report(FIXTURE, changed("host", cpu="Cortex-A53"), kind="markdown")
    labelled = [write(json.dumps({**fixture(), "label": label}), label + ".json") for label in ("old", "new")]
    entries = json.loads(report(*labelled, kind="gbench-summary"))["benchmarks"]
    assert {entry["name"].split("/")[0] for entry in entries} == {"old", "new"}


def test_a_trace_among_results_is_passed_over(write, tmp_path):
    write(FIXTURE.read_text(), "r.json")
    tapibench("trace", "-o", tmp_path / "trace.json", "--", program("tapibench"), "--version")
    assert report(tmp_path, kind="csv") == report(FIXTURE, kind="csv")
    plot(tmp_path, "-o", tmp_path / "p.svg")


def test_boards_go_side_by_side_with_fallbacks_marked(write):
    other = fixture()
    other["device"]["name"] = "Mali-G72"
    table = report(FIXTURE, write(json.dumps(other), "mali.json"), kind="markdown")
    assert re.search(r"\|.*NVIDIA.*\|.*Mali-G72 \|", table)
    assert re.search(r"UMat stage mean (\| [^|]*\(CPU fallback\) ){2}\|", table)


def test_names_stay_text_in_every_format(write, tmp_path):
    result = fixture()
    result["label"] = result["cases"][0]["id"] = result["cases"][0]["lanes"]["umat"]["stages"][0]["name"] = HOSTILE
    path = write(json.dumps(result), "r.json")
    texts = {kind: report(path, kind=kind) for kind in FORMATS}
    assert not any("\x1b" in text for text in texts.values())
    assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(texts["csv"])) for cell in row)
    assert not re.search(r"(?<!\\)(<script|\*a|\[b)", texts["markdown"])
    assert "<script>" in ElementTree.fromstring(texts["junit"])[0].get("name")
    plot(path, "-o", tmp_path / "p.html")
    assert "<script" not in (tmp_path / "p.html").read_text()


def test_plots_fit_their_input(write, tmp_path):
    later, board, larger = fixture(), fixture(), fixture()
    later["started"] = "2099-01-01T00:00:00Z"
    board["device"]["name"] = "Mali-G72"
    larger["cases"] = [dict(larger["cases"][0], id="larger", params={"size": "9000x9000"})]
    paths = [write(json.dumps(result), f"{i}.json") for i, result in enumerate((later, board, larger))]
    plot(FIXTURE, *paths, "-o", tmp_path / "p.html")
    page = (tmp_path / "p.html").read_text()
    assert all(title in page for title in ("side by side", "history", "time against size", "where the time goes"))
    assert "on Mali-G72: where the time goes" in page
    assert not re.search(r'(src|href)="(?!data:)', page)
    for name, start in (("p.png", b"\x89PNG"), ("p.svg", b"<?xml")):
        plot(FIXTURE, "-o", tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)


def test_a_huge_interval_is_called_wide_and_does_not_flatten_a_plot(write, tmp_path):
    wild = fixture()
    wild["started"] = "2099-01-01T00:00:00Z"
    lane = wild["cases"][0]["lanes"]["umat"]
    lane["resident"].update(samples_ms=[[0.1], [10]], median_ms=1, low_ms=1e-12, high_ms=1e12)
    lane["speedup"]["resident"].update(low=1e-12, high=1e12)
    path = write(json.dumps(wild), "wild.json")
    table = report(FIXTURE, path, kind="table")
    assert "differ too much to compare UMat with Mat" in table and not re.search(r"\d{7}x", table)
    assert fixture()["started"] in table and wild["started"] in table
    assert re.search(r"UMat +resident .* wide ", tapibench("compare", FIXTURE, path).stdout)
    plot(FIXTURE, path, "-o", tmp_path / "p.svg")
    history = (tmp_path / "p.svg").read_text().split('id="axes_2"')[0]
    assert "history" in history and "1e12" not in history


def test_a_quick_run_has_medians_alone_and_says_once_that_they_are_rough(write):
    full, quick = (report(write(json.dumps({**fixture(), "settings": {"quick": quick}}), "r.json"), kind="table")
                   for quick in (False, True))
    assert "±" in full and "95%" in full and "rough" not in full
    assert "±" not in quick and "95%" not in quick and quick.count("rough") == 1


def test_a_missing_result_is_named_plainly(tmp_path):
    done = plot(tmp_path / "no.json", "-o", tmp_path / "p.png", code=2)
    assert done.stderr == f"plot.py: {tmp_path}/no.json: No such file or directory\n"


@pytest.fixture
def saved(write):
    def run(name, *stages, **settings):
        spec = write(pipeline(*stages, top="name: p"))
        return write(json.dumps(Run(spec, **settings).result), name)
    return run


def test_compare_refuses_other_work_but_not_another_way_of_allocating(saved):
    base = saved("base.json", "op: blur, ksize: 5, out: soft", "op: sum")
    moved = saved("moved.json", "op: blur, ksize: 5, alloc: fresh, tolerance: {max_abs_diff: 2}", "op: sum")
    assert "blur's alloc was reuse, and is fresh" in tapibench("compare", base, moved).stdout
    other = saved("other.json", "op: blur, ksize: 5, borderType: REPLICATE", "op: sum")
    assert "blur's borderType was BORDER_REFLECT_101" in tapibench("compare", base, other, code=2).stderr
    assert "Inconclusive" in tapibench("compare", base, other, "--force").stdout
    tapibench("compare", base, base, "--fail-on", "inconclusive", code=1)
    assert "would overwrite" in tapibench("compare", base, moved, "-o", base, code=2).stderr


def test_compare_refuses_another_device_and_lists_another_driver(write):
    result = fixture()
    result["device"]["driver"] = "999"
    assert "and is 999" in tapibench("compare", FIXTURE, write(json.dumps(result), "r.json")).stdout
    result["device"]["name"] = "Mali"
    assert "and is Mali" in tapibench("compare", FIXTURE, write(json.dumps(result), "r.json"), code=2).stderr


def test_a_new_fallback_fails_in_every_format(saved):
    pair = saved("base.json", "op: bitwise_not"), saved("new.json", "op: bitwise_not", fault="fail:KF:-5")
    texts = {kind: tapibench("compare", *pair, "--format", kind, code=1).stdout
             for kind in ("table", "markdown", "json", "junit")}
    assert all("bitwise_not now falls back" in text.replace("\\", "") for text in texts.values())
    assert json.loads(texts["json"])["verdict"] == "regression"
    assert ElementTree.fromstring(texts["junit"])[0].get("failures") == "1"


def test_a_deadline_is_held_against_the_last_lanes_p95():
    multiply = [PIPELINES / "multiply.yaml", *SMALL, "--fps", "50"]
    missed = Run(*multiply, "--deadline", "25", fault="slow:KF:30", code=1)
    assert "UMat does NOT hold it" in missed.text and "over the deadline of 25" in missed.text
    assert ("of CPU a frame" in Run(*multiply, "--deadline", "60000").text) != WINDOWS


@pytest.mark.parametrize("name, kind", [("x.csv", "csv"), ("x.MD", "markdown"), ("x.xml", "junit"), ("x", "table")])
def test_the_extension_chooses_the_format(name, kind, tmp_path):
    tapibench("report", FIXTURE, "-o", tmp_path / name)
    assert (tmp_path / name).read_text() == report(FIXTURE, kind=kind)


def test_junit_names_do_not_repeat():
    names = [(case.get("classname"), case.get("name"))
             for case in ElementTree.fromstring(report(FIXTURE, FIXTURE, kind="junit")).iter("testcase")]
    assert len(set(names)) == len(names) > 0


def test_a_result_that_another_tool_has_rewritten(write):
    floats = json.dumps(json.loads(FIXTURE.read_text(), parse_int=float))
    assert report(write(floats, "floats.json"), kind="csv") == report(FIXTURE, kind="csv")
    assert "UTF-16" in tapibench("report", write(floats.encode("utf-16"), "wide.json"), code=2).stderr


def test_three_findings_lead_and_a_slight_transfer_is_not_among_them(write):
    result = fixture()
    result["cases"] = result["cases"][:1]
    costs = {"hidden-transfer": 1e-6, "cpu-fallback": 1, "launch-bound": 1, "noisy": None, "debug-build": None}
    result["cases"][0]["findings"] = [{"code": code, "lane": "umat", "message": "So.", "cost_ms": cost}
                                      for code, cost in costs.items()]
    path = write(json.dumps(result), "r.json")
    text = tapibench("report", path).stdout
    assert re.findall(r"(\S+): So", text) == ["debug-build", "cpu-fallback", "launch-bound"]
    assert "--verbose shows 2 more: hidden-transfer, noisy" in text
    assert tapibench("report", path, "--verbose").stdout.count(": So") == 5


def test_two_arm_boards_differ_but_each_compares_with_a_baseline_that_names_no_board(write):
    def on(cpu):
        result = fixture()
        result["device"], result["host"]["cpu"] = None, cpu + "ARMv7 Processor rev 5 (v7l)"
        return write(json.dumps(result), f"on{cpu}.json")
    tapibench("compare", on(""), on("Wandboard, "))
    assert "the CPU was" in tapibench("compare", on("Nitrogen, "), on("Wandboard, "), code=2).stderr
