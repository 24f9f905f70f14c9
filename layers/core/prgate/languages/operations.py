"""Recognises, by their paths, the files that say how a project is built and deployed."""

import re

_INFRASTRUCTURE = re.compile(
    r"(?:^|/)(?:\.?docker|\.?deploy(?:ments?)?|infra(?:structure)?|terraform|pulumi|cdk|cloudformation|ansible"
    r"|playbooks|helm|charts/[^/]+/templates|k8s|kubernetes|kustomize|nginx|systemd|\.platform"
    r"|\.ebextensions|(?<!src/)packaging)/"
    r"|(?:^|[/.])(?:docker|container|proc|vagrant|caddy|make|just|earth)file(?:[._-][^/]*)?\Z"
    r"|(?:^|/)(?:(?:docker-)?compose|serverless|kustomization|chart|values|template|deploy(?:ment)?|ingress"
    r"|pulumi|skaffold|render|app|fly|netlify|vercel|wrangler|samconfig|cdk|railway|\.?goreleaser)"
    r"(?:[.-][\w.-]+)?\.(?:ya?ml|toml|jsonc?)\Z"
    r"|(?:^|/)(?:\.dockerignore|\.htaccess|\.env(?:\.[^/]*)?|(?:uwsgi|gunicorn)[^/]*|[^/]*entrypoint[^/]*\.sh"
    r"|deploy[^/]*\.(?:sh|rb|py))\Z"
    r"|\.(?:tf|tfvars|tf\.json|hcl|bicep|nomad|nix|service|conf)\Z",
    re.IGNORECASE,
)
# `role_of` calls these code, since they are programs or settings, but they choose dependencies too.
_NAMES_DEPENDENCIES = re.compile(
    r"(?:^|/)(?:setup\.(?:py|cfg)|(?:build|settings)\.(?:gradle(?:\.kts)?|sbt)|mix\.(?:exs|lock)|Podfile"
    r"|Package\.swift|environment\.ya?ml|deno\.jsonc?|importmap\.rb|\.npmrc|\.yarnrc(?:\.yml)?|\.gitmodules"
    r"|\.(?:nvmrc|tool-versions|\w+-version)|renovate\.json5?|dependabot\.ya?ml)\Z"
    r"|\.(?:gemspec|csproj|fsproj|cabal|lockb?)\Z"
)


def is_infrastructure(path: str) -> bool:
    """Whether the file configures containers, servers, cloud resources or a deployment."""
    return bool(_INFRASTRUCTURE.search(path))


def names_dependencies(path: str) -> bool:
    return bool(_NAMES_DEPENDENCIES.search(path))
