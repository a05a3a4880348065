"""Users' files are never lost, and their secrets never reach a file that they may share."""
import json
import shutil
import signal
import subprocess
import sys

import pytest
import yaml

from harness import PIPELINES, SMALL, Run, command, environment, linux_only, tapibench, wait_for

SECRET = "hunter2"
CAMERA = f"rtsp://admin:{SECRET}@camera.invalid/stream"
MULTIPLY = [PIPELINES / "multiply.yaml", *SMALL, "--lanes", "mat"]
SCRIPT = f"""import cv2, numpy, sys, time
for number in range(5):
    frame = numpy.random.RandomState(len(sys.argv) * 9 + number).randint(0, 256, (96, 128), numpy.uint8)
    soft = cv2.blur(frame, (3, 3)) if "{CAMERA}" else None
    flipped = cv2.flip(soft, 0)  # {CAMERA}
"""
DRAWING = SCRIPT + f"""    for label in sys.argv[1], sys.argv[2][6:], "Door: rtsp://guest:{SECRET}@door.invalid":
        cv2.putText(flipped, label, (2, 40), 0, 0.3, 255)
"""
WRITERS = [("record", "-o"), ("profile", "-o"), ("profile", "--trace"), ("trace", "-o")]
watches = linux_only("profile and record need Linux")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@watches
@pytest.mark.parametrize("name, option", WRITERS)
@pytest.mark.parametrize("victim", ["app.py", "link.py", "module.py"])
def test_only_a_file_of_the_same_kind_is_replaced(name, option, victim, write, tmp_path):
    script = write(SCRIPT, "app.py")
    write("VALUE = 1", "module.py")
    (tmp_path / "link.py").symlink_to(script)
    before = contents(tmp_path)
    done = tapibench(name, option, victim, "--", sys.executable, "app.py", cwd=tmp_path, code=2)
    assert "would be overwritten" in " ".join(done.stderr.split()) and contents(tmp_path) == before


@watches
@pytest.mark.parametrize("name, option", WRITERS)
def test_an_earlier_output_is_replaced_unless_the_program_reads_or_writes_it(name, option, write, tmp_path):
    def watch(*arguments, code=0):
        tapibench(name, option, "out", "--", sys.executable, "app.py", *arguments, cwd=tmp_path, code=code)

    write(SCRIPT + "if 'write' in sys.argv: open('out', 'w').write('its own')", "app.py")
    write("", "out")
    watch()
    watch()
    watch("--settings=out", code=2)
    watch("write", code=2)
    assert (tmp_path / "out").read_text() == "its own"


@watches
def test_a_recording_replaces_no_file_among_the_inputs(write, tmp_path):
    def record(*arguments):
        tapibench("record", "-o", "x.yaml", "--", sys.executable, "app.py", *arguments, cwd=tmp_path)
        return yaml.safe_load((tmp_path / "x.yaml").read_text())["inputs"]["frame"]["file"]

    write(SCRIPT, "app.py")
    write("the user's own", "x_inputs/frame.png")
    assert record() == "x_inputs/frame-2.png"
    shutil.copy(tmp_path / "x.yaml", tmp_path / "kept.yaml")
    before = contents(tmp_path / "x_inputs")
    assert record("other pixels") == "x_inputs/frame-3.png"
    assert record() == "x_inputs/frame-2.png"
    assert before.items() <= contents(tmp_path / "x_inputs").items() and len(before) == 2


@watches
def test_a_programs_arguments_and_quoted_text_stay_out_of_its_files(write, tmp_path):
    program = [sys.executable, "-u", write(DRAWING, "app.py"), CAMERA, f"--key={SECRET}.py"]
    tapibench("profile", "-o", tmp_path / "p.json", "--trace", tmp_path / "t.json", "--", *program)
    tapibench("record", "-o", tmp_path / "r.yaml", "--", *program)
    assert json.loads((tmp_path / "p.json").read_text())["command"] == ["python3", "app.py"]
    assert "Recorded from python3 app.py:" in (tmp_path / "r.yaml").read_text()
    assert "Door: rtsp://(hidden)@door.invalid" in (tmp_path / "r.yaml").read_text()
    assert SECRET not in Run(tmp_path / "r.yaml", "--lanes", "mat").json
    assert [path.name for path, data in contents(tmp_path).items() if SECRET.encode() in data] == ["app.py"]


def test_a_result_has_the_values_of_known_settings_alone(write):
    settings = {"OPENCV_FFMPEG_CAPTURE_OPTIONS": CAMERA, "OPENCV_OPENCL_TOKEN": SECRET, "OPENCV_FOR_THREADS_NUM": 1}
    run = Run(*MULTIPLY, **settings)
    assert run.result["opencv"]["settings"] == {
        "OPENCV_FFMPEG_CAPTURE_OPTIONS": "(hidden)", "OPENCV_OPENCL_TOKEN": "(hidden)", "OPENCV_FOR_THREADS_NUM": "1"}
    assert SECRET not in run.json + tapibench("devices", "--json", **settings).stdout
    older = write(run.json.replace("(hidden)", SECRET), "older.json")
    comparison = tapibench("compare", older, write(Run(*MULTIPLY).json, "new.json"), "--format", "json").stdout
    assert SECRET not in comparison and "OPENCV_FOR_THREADS_NUM=1" in json.loads(comparison)["ab_command"]


def test_ab_names_a_variable_that_differs_without_its_values():
    done = tapibench("ab", *MULTIPLY, "--pairs", 2, "--iterations", 1, "--threshold", "100000%", "--format", "json",
                     "--new-env", f"CAMERA={CAMERA}", "--new-env", f"TOKEN={SECRET}",
                     "--new-env", "OPENCV_OPENCL_BUFFERPOOL_LIMIT=1MB", TOKEN=SECRET * 2)
    assert SECRET not in done.stdout and sorted(json.loads(done.stdout)["environment"]) == [
        "CAMERA was unset, and is (hidden)", "OPENCV_OPENCL_BUFFERPOOL_LIMIT was unset, and is 1MB",
        "TOKEN differs; its values are hidden"]


@watches
def test_the_next_run_removes_the_pixels_that_a_killed_one_left_and_nothing_else(write, tmp_path):
    scratch = tmp_path / "tmp"
    own = write("the user's own", "tmp/tapibench-output/frame.pixels")
    script = write(SCRIPT + "time.sleep(600)", "app.py")
    recording = subprocess.Popen(command("record", "-o", tmp_path / "a.yaml", "--", sys.executable, script),
                                 env=environment(TMPDIR=scratch))
    try:
        wait_for(lambda: len(list(scratch.rglob("*.pixels"))) == 2)
        tapibench("pipelines", TMPDIR=scratch)
        assert len(list(scratch.rglob("*.pixels"))) == 2
    finally:
        recording.send_signal(signal.SIGKILL)
        recording.wait()
    tapibench("pipelines", TMPDIR=scratch)
    assert list(scratch.iterdir()) == [own.parent] and own.exists()
