"""What reading a pull request costs, how that grows, and whether it agrees with git on real commits."""

import os
import resource
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from prgate.domain.change import FileChange
from prgate.domain.config import CONFIG_PATH
from prgate.git import Clone
from prgate.github import GitHub, Repo, read_change
from prgate.github.comments import find_sticky
from prgate.github.pulls import open_pulls
from tests.fakes.github import FakeGitHub

LATENCY = 0.08
COMMITS = 50
CLONES = (
    "pallets/click",
    "BurntSushi/ripgrep",
    "serilog/serilog",
    "google/gson",
    "lobsters/lobsters",
    "spf13/cobra",
)
READS: dict[str, Callable[[Repo], object]] = {
    "files": lambda repo: (change := read_change(repo, 1)).incomplete or len(change.files),
    "comments": lambda repo: find_sticky(repo, 1, "<!-- prgate -->"),
    "open pull requests": lambda repo: len(open_pulls(repo)),
}


def code(files: int, version: int) -> dict[str, str]:
    return {
        f"src/m{n}.py": "".join(f"v{k} = {n + version * (k == 9)}\n" for k in range(20)) for n in range(files)
    }


def round_trips(github: FakeGitHub) -> int:
    """The longest chain of requests in which each began after the one before had ended."""
    depths: list[tuple[float, int]] = []
    for request in github.requests:
        depths.append((request.ended, 1 + max((d for end, d in depths if end <= request.began), default=0)))
    return max(depth for _, depth in depths)


def requests(github: FakeGitHub) -> None:
    shop = github.repo(files=code(500, 0) | {CONFIG_PATH: "mode = 'shadow'"})
    pull = shop.open_pull(code(10, 1))
    shop.push({"other.py": "\n"})
    repo, github.latency = github.client().repo(shop.name), LATENCY

    def measure(name: str, read: Callable[[], object]) -> None:
        github.requests.clear()
        read()
        print(f"{name}: {len(github.requests)} requests in {round_trips(github)} round trips")

    measure("10 files and the config, cold", lambda: read_change(repo, 1).tip.read([CONFIG_PATH]))
    pull.push(code(10, 2))
    measure("the next push, warm", lambda: read_change(repo, 1).tip.read([CONFIG_PATH]))
    for name, login in [("with a token", "maintainer"), ("without one", None)]:
        tree = read_change(github.client(login).repo(shop.name), 1).head
        measure(f"500 whole files, {name}", lambda tree=tree: tree.read(code(500, 0)))


def in_child(github: FakeGitHub, read: str) -> str:
    command = [sys.executable, "-m", "benchmarks.github", github.url, read]
    return subprocess.check_output(command, env=os.environ | github.env(), text=True).strip()


def child(url: str, read: str) -> None:
    """The client alone. Its peak comes from /proc where it can, since rusage starts at the parent's."""
    repo = GitHub(url, os.environ["GITHUB_TOKEN"]).repo("octo/shop")
    started = time.process_time()
    result = READS[read](repo)
    status = Path("/proc/self/status")
    own = status.exists() and int(status.read_text().split("VmHWM:")[1].split()[0]) << 10
    peak = own or resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"{time.process_time() - started:.2f} s of CPU, {peak >> 20} MB ({result})")


def growth(github: FakeGitHub) -> None:
    for count in (290, 2900):
        github.reset()
        shop = github.repo(files=code(count, 0))
        pull = shop.open_pull(code(count, 1))
        for _ in range(count):
            pull.comment("stranger", "Words " * 50)
            shop.open_pull(head=pull.base_sha, fork=True)
        for read in READS:
            print(f"{count:,} {read}: {in_child(github, read)}")
    for name, count in [("120 MB of text", 16), ("past 128 MB", 20)]:
        github.reset()
        github.repo().open_pull({f"{n}.txt": f"{n:02}" * 3_750_000 for n in range(count)})
        print(f"{name}: {in_child(github, 'files')}")


def without_hunks(file: FileChange) -> object:
    growth = len([*file.added()]) - len([*file.removed()])
    return (
        file.path,
        file.old_path,
        file.before,
        file.after,
        file.binary,
        file.unread,
        growth,
        bool(file.hunks),
    )


def agreement(github: FakeGitHub, path: Path) -> Counter[str]:
    """Each commit is read twice: with GitHub's patches, and with all of them dropped."""
    clone, counts = Clone(path), Counter[str]()
    for line in (
        clone.git("rev-list", "--parents", "--no-merges", f"-{COMMITS}", "HEAD").decode().splitlines()
    ):
        head, base = line.split()
        github.reset()
        shop = github.repo(clone=path)
        shop.branches["main"] = base
        try:
            shop.open_pull(head=head)
        except subprocess.CalledProcessError:
            counts.update(lacking_a_blob_in_the_clone=1)
            continue
        expected = sorted(clone.change(base, head).files, key=lambda file: file.path)
        repo = github.client().repo(shop.name)
        patched = read_change(repo, 1).files
        github.limits.file_patch = 0
        rebuilt = read_change(repo, 1).files
        counts.update(commits=1, files=len(expected), identical=list(patched) == expected)
        counts.update(alike_when_rebuilt=[*map(without_hunks, rebuilt)] == [*map(without_hunks, expected)])
        counts.update(alike=[*map(without_hunks, patched)] == [*map(without_hunks, expected)])
    return counts


def main() -> None:
    with FakeGitHub() as github:
        requests(github)
        growth(github)
    if not (folder := os.environ.get("PRGATE_TEST_CLONES")):
        print("not compared with git: PRGATE_TEST_CLONES does not name a folder of clones, as OWNER/NAME")
        return
    for name in CLONES:
        with FakeGitHub() as github:
            print(f"{name}: {dict(agreement(github, Path(folder, name)))}")


if __name__ == "__main__":
    child(*sys.argv[1:]) if sys.argv[1:] else main()
