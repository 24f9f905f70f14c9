"""Builds a release's files from the last commit, and tries the wheel before it writes their checksums."""

import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Run outside the checkout, with the wheel ahead of the development install on the path.
TRY = "import sys; sys.path.insert(0, sys.argv.pop(1)); from prgate.cli.main import main; sys.exit(main())"


def run(*command: str | Path, cwd: Path = ROOT, **env: str) -> str:
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | env, check=True, stdout=subprocess.PIPE, text=True
    )
    return done.stdout.strip()


def build(work: Path, out: Path) -> None:
    source = work / "source"
    source.mkdir()
    run("git", "archive", f"--output={work / 'source.tar'}", "HEAD")
    run("tar", "-xf", work / "source.tar", "-C", source)
    version = run(sys.executable, "-m", "hatchling", "version", cwd=source)
    if (tag := os.environ.get("RELEASE_TAG")) and tag != f"v{version}":
        sys.exit(f"the tag is {tag}, but the version is {version}")
    if repository := os.environ.get("RELEASE_REPOSITORY"):
        # So that `prgate init --action` pins the Action to the commit of this release.
        origin = f"{repository}@{run('git', 'rev-parse', 'HEAD')}\n"
        (source / "layers/core/prgate/origin.txt").write_text(origin, "utf-8")

    # The pinned hatchling and the commit's own time give the same bytes on any machine.
    hatchling = (sys.executable, "-m", "hatchling", "build", "--directory", out, "--target")
    when = run("git", "log", "-1", "--format=%ct")
    run(*hatchling, "sdist", cwd=source, SOURCE_DATE_EPOCH=when)
    run("tar", "-xzf", out / f"prgate-{version}.tar.gz", "-C", work)
    run(*hatchling, "wheel", cwd=work / f"prgate-{version}", SOURCE_DATE_EPOCH=when)


def try_wheel(work: Path, out: Path) -> None:
    (wheel,) = out.glob("*.whl")
    run(sys.executable, "-m", "zipfile", "--extract", wheel, work / "site")
    prgate = (sys.executable, "-I", "-c", TRY, work / "site")
    for command in (["init", "--action"], ["config", "validate"]):
        run(*prgate, *command, cwd=work)


if __name__ == "__main__":
    out = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder), out)
        try_wheel(Path(folder), out)
    sums = (
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in sorted(out.iterdir())
    )
    (out / "SHA256SUMS").write_text("".join(sums), "utf-8")
