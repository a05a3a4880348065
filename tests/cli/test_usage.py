"""The command line itself."""
import os
import subprocess

import pytest

from harness import CANNY, ROOT, SMALL, command, pipeline, tapibench


def test_each_command_states_its_own_exit_codes():
    assert "a gate failed" in tapibench("run", "--help").stdout
    text = tapibench("trace", "--help").stdout
    assert "the program's own" in text and "gate" not in text
    assert max(len(line) for line in tapibench("run", "--help").stdout.splitlines()) <= 100


@pytest.mark.parametrize("arguments, message", [
    (["compare", "a"], "compare needs NEW"), (["compare", "a", "b", "c"], "does not expect 'c'"),
    (["run", "--quik"], "did you mean '--quick'"), (["check", "--", "--json"], "--json: there is no such file")])
def test_bad_usage_is_named(arguments, message):
    assert message in tapibench(*arguments, code=2).stderr


def test_brackets_in_an_argument_are_not_a_list(write, tmp_path):
    write(pipeline("op: blur, ksize: 3"), "[a,b]")
    assert "blur" in tapibench("check", "[a,b]", cwd=tmp_path).stdout


def test_a_summary_that_cannot_be_written_is_an_error_and_the_result_is_kept(tmp_path):
    with open("/dev/full", "w") as full:
        done = subprocess.run(command("run", CANNY, *SMALL, "--device", "cpu", "--processes", 1, "-o", tmp_path / "r"),
                              stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and "No space left" in done.stderr and (tmp_path / "r").stat().st_size > 0


def test_an_old_system_is_named_before_anything_is_installed(write):
    env = {**os.environ, "OS_RELEASE": str(write("ID=ubuntu\nVERSION_CODENAME=focal\n")), "CMAKE_PREFIX_PATH": ""}
    done = subprocess.run([ROOT / "scripts/run.sh"], env=env, capture_output=True, text=True)
    assert done.returncode == 2 and "(focal) is too old" in done.stderr
