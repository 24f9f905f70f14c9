"""Files that run with nobody asking: in CI, or on the machine of whoever checks the repository out."""

import re
from functools import cache

from prgate.domain.config import CONFIG_PATH
from prgate.domain.organisation import ORG_CONFIG_PATH

# As in gitignore: a leading slash is the root, a trailing one a folder, and `*` stays within a name.
_SENSITIVE = {
    "a CI workflow": "/.github/workflows/ /.gitea/workflows/ /.forgejo/workflows/ .gitlab-ci.y*ml /.circleci/"
    " /.buildkite/ Jenkinsfile /.travis.yml azure-pipelines*.y*ml /.azure-pipelines/ /bitbucket-pipelines.yml"
    " /.drone.yml /.woodpecker.y*ml /.woodpecker/ /.cirrus.yml /appveyor.yml /.appveyor.yml /.teamcity/"
    " buildspec.y*ml cloudbuild.y*ml /.gitlab/ci/ *.gitlab-ci.yml *.jenkinsfile",
    "a CI action": "/.github/actions/ action.yml action.yaml",
    "who must review": "/CODEOWNERS /.github/CODEOWNERS /docs/CODEOWNERS /.gitlab/CODEOWNERS",
    "prgate's config": f"/{CONFIG_PATH} /{ORG_CONFIG_PATH}/",
}
_AUTORUN = {
    "an editor's tasks or settings": ".vscode/tasks.json .vscode/launch.json .vscode/settings.json"
    " *.code-workspace .zed/ .idea/runConfigurations/ .idea/tools/ .idea/workspace.xml .idea/watcherTasks.xml"
    " .idea/startup.xml .run/*.run.xml .exrc .nvim.lua .dir-locals.el",
    "a dev container": ".devcontainer/ .devcontainer.json .gitpod.yml .gitpod.Dockerfile",
    "a git hook": ".husky/ .huskyrc* husky.config.* .githooks/ githooks/ .git-hooks/ git-hooks/ .hooks/"
    " .pre-commit-config.y*ml lefthook.* .lefthook.* lefthook-local.* .lefthook/ .overcommit.yml"
    " .lintstagedrc* lint-staged.config.* .simple-git-hooks.* captainhook.json",
    "a shell's start-up file": ".envrc",
    "a coding agent's settings": ".claude/ .claude.json .claude-plugin/ .gemini/ .cursor/ .codex/ .windsurf/"
    " .continue/ .roo/ .kiro/ .amazonq/ .opencode/ opencode.json* .aider.conf.yml .clinerules/hooks/"
    " .mcp.json .vscode/mcp.json /.github/hooks/",
}


def sensitive_kind(path: str) -> str | None:
    """What the file is, in words, if it controls CI, code review or prgate."""
    return _look_up(_SENSITIVE, path)


def autorun_kind(path: str) -> str | None:
    """What the file is, in words, if an editor, a shell, git or a coding agent runs commands from it."""
    return _look_up(_AUTORUN, path)


def _look_up(table: dict[str, str], path: str) -> str | None:
    # Case is ignored, as it is by the file systems of most laptops.
    rooted = f"/{path.lower()}"
    return next((what for what, globs in table.items() if _compile(globs).search(rooted)), None)


@cache
def _compile(globs: str) -> re.Pattern[str]:
    """Joins the globs into one regex. A folder's own name matches too, since a symlink can replace it."""
    patterns = [
        ("^/" if glob.startswith("/") else "/")
        + re.escape(glob.strip("/")).replace(r"\*", "[^/]*")
        + (r"(?:/|\Z)" if glob.endswith("/") else r"\Z")
        for glob in globs.lower().split()
    ]
    return re.compile("|".join(patterns))
