"""Everything that other people's programs can be written against, one line for each name."""

import inspect
from importlib import import_module
from pathlib import Path

import typer
import yaml

import prgate
from prgate.cli.main import COMMANDS
from prgate.policy.config_checks import FIXED_RULES, TUNABLE_RULES
from prgate.policy.profiles import BUILT_IN as PROFILES
from prgate.rubric import BUILT_IN as QUESTIONS

ROOT = Path(__file__).parents[2]


def commands():
    """Each command's flags, by its words."""
    found = {}
    for name in COMMANDS:
        command = typer.main.get_command(import_module(f"prgate.cli.{name}").app)
        parts = {f"{name} {word}": sub for word, sub in getattr(command, "commands", {}).items()}
        for words, each in (parts or {name: command}).items():
            flags = (flag for param in each.params for flag in (*param.opts, *param.secondary_opts))
            found[words] = [flag for flag in flags if not flag.endswith("-completion")]
    return found


def keys(schema, node=None, path=""):
    node = schema if node is None else node
    node = schema["$defs"].get(node.get("$ref", "").rpartition("/")[2], node)
    for name, child in node.get("properties", {}).items():
        yield f"{path}.{name}"
        yield from keys(schema, child, f"{path}.{name}")
    for child in node.get("anyOf", ()):
        yield from keys(schema, child, path)
    for child in (node.get("items"), node.get("additionalProperties")):
        if isinstance(child, dict):
            yield from keys(schema, child, f"{path}.*")
    yield from (f"{path} = {value}" for value in node.get("enum", ()) if not path.startswith("record.config"))


def surface():
    action, template = (
        yaml.load((ROOT / name).read_text(), yaml.BaseLoader) for name in ("action.yml", "template.yaml")
    )
    functions = (name for name in prgate.__all__ if inspect.isfunction(getattr(prgate, name)))
    return {
        *(f"command {words} {flag}".strip() for words, flags in commands().items() for flag in ("", *flags)),
        *keys(prgate.Config.model_json_schema(), path="config"),
        *(
            key
            for key in keys(prgate.Record.model_json_schema(), path="record")
            if "record.config." not in key
        ),
        *(f"rule {name}" for name in (*FIXED_RULES, *TUNABLE_RULES)),
        *(f"question {name}" for name in QUESTIONS),
        *(f"profile {name}" for name in PROFILES),
        *(f"action {kind} {name}" for kind in ("inputs", "outputs") for name in action[kind]),
        *(f"stack {kind} {name}" for kind in ("Parameters", "Outputs") for name in template[kind]),
        *(f"python {name}" for name in prgate.__all__),
        *(f"python {f}({p})" for f in functions for p in inspect.signature(getattr(prgate, f)).parameters),
    }
