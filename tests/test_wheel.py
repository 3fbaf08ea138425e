import subprocess
import sys
import zipfile

from tests.support.outside import ROOT


def test_the_wheel_holds_every_file_of_both_packages(tmp_path):
    """Hatchling leaves out what git ignores, without a word."""
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == {
        path.relative_to(ROOT / top).as_posix()
        for top in ("core", "daemon")
        for path in (ROOT / top).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {"ordwatch/flicker/network.npz", "ordwatch/flicker/reference.npz"} <= packed
