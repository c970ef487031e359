"""What `check --fix` prints means to kubectl what the input did."""

import json

import yaml

from harness import programs

SCALARS = """
y Y n yes No on OFF ~ null 010 0o17 0O17 08 09.5 0x1F 0X1f -0x1f 0b101 -0b101 0o0x1 1_000 1__0
_1 1_ +1 -0 -0.0 1e3 1E3 1.e3 .5 -.5 ._5 .5_5 1. 1.50 1e15 1e21 1e-7 0.1 3.14159265358979 1e999 0x
9223372036854775807 9223372036854775808 -9223372036854775808 18446744073709551616 0xFFFFFFFFFFFFFFFF
1:30 2001-12-14 2001-12-14t21:59:43.10-05:00 = << 1.2.3 + -- . 1e 00 0_8 12e03 100m --flag
"""
OTHERS = r"""
- [".inf", "-.inf", "+.INF", ".nan", "0b-1", !!str 1, !!int "1", !!float 1, ! 12, !own 12]
- ["\x41\u00e9\N\_\L", "a\0b", "1\0", 'it''s', "a \nb\n\n", " x", "\ta\n", "\n", "\U0001F600"]
- {1: a, 1.5: b, on: c, 0x10: d, 0.1: e, 2001-12-14: f, "<<": g}
- [&a {x: 1}, {<<: *a, x: 2}, {x: 2, <<: *a}, {<<: [{x: 3}, *a]}, {a: 1, a: 1}, [a: 1], {a}]
"""


def test_awkward_scalars_and_merge_keys_survive(binary, cluster):
    items = "".join(f'- {word}\n- "{word}"\n' for word in SCALARS.split())
    source = f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\nvalues:\n{items}{OTHERS}"
    fixed = programs.run(binary, "check", "--fix", "-", stdin=source).stdout

    def meaning(text):
        flags = ("--dry-run=client", "--validate=false", "-o", "json", "-f", "-")
        return json.loads(cluster.kubectl("create", *flags, stdin=text).stdout)["values"]

    assert list(map(repr, meaning(fixed))) == list(map(repr, meaning(source)))


def test_documents_are_divided_where_kubectl_divides_them(binary, cluster):
    separators = ["", "---\n\ufeff", "---# comment\n", "---\u00a0\n", "---#\r\n\ufeff# comment\n"]
    source = "".join(
        f"{separator}apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c{number}\n"
        for number, separator in enumerate(separators)
    )
    fixed = programs.run(binary, "check", "--fix", "-", stdin=source).stdout
    flags = ("--dry-run=client", "--validate=false", "-o", "name", "-f", "-")
    theirs = cluster.kubectl("create", *flags, stdin=source).stdout.split()
    assert len(theirs) == len(separators)
    assert [f"configmap/{obj['metadata']['name']}" for obj in yaml.safe_load_all(fixed)] == theirs
