"""`tapibench verify`, on a device that is right and on one that is made to fail. test_rules.py runs all its rules."""
import json

import yaml

from harness import Run, tapibench


def verify(parts, code=0, **settings):
    done = tapibench("verify", "--device", "opencl-cpu", "--only", parts, "-o", "-", code=code, **settings)
    return json.loads(done.stdout), " ".join(done.stderr.split())


def test_a_part_says_that_it_is_one():
    result, text = verify("floor,multiply")
    assert (result["schema"], result["has_all_parts"], result["faults"]) == ("tapibench.verify/1", False, [])
    assert [(one["part"], one["outcome"]) for one in result["pipelines"]] == [("multiply", "match")]
    assert result["floor"]["launch_ms"] > 0
    assert "no fault in the part that was checked" in text and "checked: floor, multiply" in text


def test_a_wrong_kernel_comes_with_the_least_pipeline_that_shows_it(write):
    result, text = verify("functions", code=1, fault="skip:tb_log")
    [fault] = result["faults"]
    assert (fault["ops"], fault["outcome"], fault["is_reduced"]) == (["log"], "mismatch", True)
    least = yaml.safe_load(fault["pipeline"])
    assert [stage["op"] for stage in least["stages"]] == ["log"]
    assert [image["size"] for image in least["inputs"].values()] == ["1x1"]
    assert {rule["stage"] for rule in result["rules"] if rule["outcome"] != "match"} == {"{op: log}"}
    assert "have 1 fault here" in text and "tapibench run fault.yaml" in text
    Run(write(fault["pipeline"]), "--lanes", "mat,native", "--schedule", "safe", fault="skip:tb_log", code=1)


def test_a_crash_costs_only_its_own_rule():
    result, _ = verify("functions", code=1, fault="crash:tb_phase")
    assert [(fault["ops"], fault["outcome"]) for fault in result["faults"]] == [(["phase"], "failed")]
    assert [rule["outcome"] for rule in result["rules"]].count("match") == len(result["rules"]) - 1


def test_a_fault_of_opencvs_own_is_listed_apart():
    result, text = verify("canny", fault="skip:RGB2Gray")
    assert result["faults"] == [] and "OpenCV's own UMat calls have" in text
    assert [stage["op"] for stage in yaml.safe_load(result["faults_of_umat"][0]["pipeline"])["stages"]] == ["cvtColor"]


def test_it_needs_a_device_and_known_parts():
    assert "runs no kernels" in tapibench("verify", "--device", "cpu", "-o", "-", code=2).stderr
    assert "did you mean" in tapibench("verify", "--only", "colours", code=2).stderr.lower()
    tapibench("verify", "-o", "-", code=3, OPENCV_OPENCL_RUNTIME="disabled")
