"""The folders form layers, with no cycle."""
import subprocess
import sys

import pytest

from rig import ROOT


def faults(root):
    return subprocess.run([sys.executable, ROOT / "tests/layers.py", root], capture_output=True,
                          text=True, check=False)


def test_every_include_leads_down_and_no_modules_form_a_cycle():
    found = faults(ROOT)
    assert (found.returncode, found.stdout.strip(), found.stderr) == (0, "", "")


@pytest.mark.parametrize("includes, words", [
    ({"control/low/a.h": "control/high/b.h"}, "control/low/a.h includes control/high/b.h"),
    ({"control/high/a.h": "dataplane/low/b.h"}, "includes dataplane/low/b.h"),
    ({"common/a.c": "control/low/b.h"}, "common/a.c includes"),
    ({"control/unlisted/a.h": "control/low/b.h"}, "control/unlisted/a.h includes"),
    ({"control/low/a.c": "control/low/b.h", "control/low/b.c": "control/low/a.h"}, "a cycle"),
])
def test_each_kind_of_fault_is_found(tmp_path, includes, words):
    files = {f"{half}/meson.build": "foreach folder : ['low', 'high']"
             for half in ("control", "dataplane")}
    files |= dict.fromkeys(includes.values(), "")
    files |= {name: f'#include "{header}"' for name, header in includes.items()}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    found = faults(tmp_path)
    assert found.returncode == 1 and words in found.stdout
