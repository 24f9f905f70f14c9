"""Strings in the shape of credentials, made at run time so that no file holds one."""

import base64
import random
import string
import textwrap


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(length + seed).choices(alphabet, k=length))


def github_token(seed=0):
    return "ghp" + "_" + noise(36, seed=seed)


def key_lines(size=1190, width=64):
    return textwrap.wrap(base64.b64encode(random.Random(size).randbytes(size)).decode(), width)


def armoured(lines, label="RSA PRIVATE KEY"):
    return [f"-----BEGIN {label}-----", *lines, f"-----END {label}-----"]
