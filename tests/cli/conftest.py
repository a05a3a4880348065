import pytest

from harness import WINDOWS

# Of what needs Linux, or tries its signals, limits and scripts.
collect_ignore = [
    f"test_{name}.py" for name in ("accelerate", "cuda", "cuda_python", "hardship", "jit", "load", "other_builds",
                                   "peers", "profile", "record", "record_flow", "python_programs", "shipping")
    if WINDOWS
]


@pytest.fixture
def write(tmp_path):
    """Saves a file in the test's own folder, and gives its path."""
    def save(content, name="pipeline.yaml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path
    return save
