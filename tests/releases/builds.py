"""The releases, built from git history."""
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
CACHE = ROOT / "build" / "releases"


def listed_releases():
    lines = (line.partition("#")[0].strip() for line in (HERE / "releases.txt").read_text().splitlines())
    return [line for line in lines if line]


def built_release(commit):
    """The folder that holds the release's phosphord and phosphor-render."""
    folder = CACHE / commit
    if folder.is_dir():
        return folder
    print(f"Building release {commit}", flush=True)
    archive = subprocess.run(["git", "-C", ROOT, "archive", commit], stdout=subprocess.PIPE)
    if archive.returncode:
        raise SystemExit(f"Release {commit} is not in this git history. In a shallow clone, run git fetch --unshallow.")
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        source, programs = Path(scratch, "source"), Path(scratch, "programs")
        source.mkdir()
        programs.mkdir()
        subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
        shutil.copy(next(source.rglob("phosphor-render")), programs)
        # The calling make's variables stay out, and so does CI, since a newer compiler may warn of old code.
        environment = {name: os.environ[name] for name in ("PATH", "HOME", "CC") if name in os.environ}
        subprocess.run(["make", "-C", source, "NVCC=", "build/phosphord"], env=environment, check=True,
                       stdout=subprocess.DEVNULL)
        shutil.copy(source / "build" / "phosphord", programs)
        programs.rename(folder)
    return folder
