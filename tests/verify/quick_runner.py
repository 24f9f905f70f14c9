"""A test runner that starts in milliseconds, and names tests and import errors as pytest's report does."""

import sys


def failure(error):
    text = (
        f"{type(error).__name__}: {error}".replace("&", "&amp;").replace("<", "&lt;").replace('"', "&quot;")
    )
    return f'<failure message="{text}"/>'


def cases(path):
    module = path.removeprefix("./").removesuffix(".py").replace("/", ".")
    try:
        with open(path, encoding="utf-8") as file:  # noqa: PTH123
            exec(file.read(), names := {})
    except Exception as error:
        yield f'<testcase classname="" name="{module}">{failure(error)}</testcase>'
        return
    for name in [name for name in names if name.startswith("test")]:
        try:
            outcome = "<skipped/>" if names[name]() == "skip" else ""
        except Exception as error:
            outcome = failure(error)
        yield f'<testcase classname="{module}" name="{name}">{outcome}</testcase>'


if __name__ == "__main__":
    sys.path.insert(0, ".")
    report = "".join(case for path in sys.argv[2:] for case in cases(path))
    with open(sys.argv[1], "w", encoding="utf-8") as file:  # noqa: PTH123 (pathlib is slow to import)
        file.write(f"<testsuite>{report}</testsuite>")
