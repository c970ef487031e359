"""The check on the direction of includes finds each kind of fault."""

import sys

import pytest

from harness import ROOT, programs


@pytest.mark.parametrize(
    ("files", "says"),
    [
        ({"cli/a.c": "base/b", "base/b.c": "base/b"}, ""),
        ({"base/a.h": "model/b"}, "base/a includes model/b.h, which is not in a lower layer\n"),
        ({"audit/a.c": "server/b"}, "audit/a includes server/b.h, which is not in a lower layer\n"),
        (
            {"cli/a.c": "policy/rules/x/b"},
            "cli/a includes policy/rules/x/b.h, which is one rule's own\n",
        ),
        ({"kube/a.c": "kube/b", "kube/b.h": "kube/a"}, "a circle: kube/a -> kube/b -> kube/a\n"),
    ],
)
def test_an_include_that_points_the_wrong_way_is_named(tmp_path, files, says):
    for name, included in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f'#include "{included}.h"\n')
    done = programs.run(sys.executable, ROOT / "scripts/check_includes.py", tmp_path, check=False)
    assert (done.stderr, done.returncode) == (says, 1 if says else 0)
