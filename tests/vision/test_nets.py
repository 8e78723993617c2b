import os
import subprocess
import sys


def test_running_a_net_leaves_no_identifier_on_the_disk(tmp_path):
    code = (
        "import numpy; from flawline.casting.candidates.net import run_net; "
        "run_net(numpy.random.default_rng(0).random((32, 32), 'float32'))"
    )
    folders = dict.fromkeys(["HOME", "TMPDIR", "XDG_CACHE_HOME"], str(tmp_path))
    environment = folders | {name: os.environ[name] for name in ("PYTHONPATH", "SYSTEMROOT") if name in os.environ}
    subprocess.run([sys.executable, "-c", code], env=environment, cwd=tmp_path, check=True)
    assert not list(tmp_path.iterdir())
