"""The examples run, and the manual has every key and option."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, call, load

EXAMPLES = sorted(path.relative_to(ROOT) for path in ROOT.glob("configs/*/*.toml"))
TOOLS = sorted({example.parent.name for example in EXAMPLES})
# What this file reads is another program's format, and not a config.
FOREIGN_KEYS = {"host/mandelbrot/location.cpp"}


def words_in_code(*patterns):
    """Of the pages' code spans and blocks."""
    text = "".join(page.read_text() for pattern in patterns for page in ROOT.glob(pattern))
    spans = re.findall(r"```.*?```|`[^`]*`", text, re.DOTALL)
    return set(re.findall(r"--[\w-]+|\w+", " ".join(spans)))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_example_runs(example, backend):
    """An example that is slow on a CPU says how to shrink it, in a line '# Quick try: ...'."""
    for folder in ("configs", "data"):
        shutil.copytree(ROOT / folder, Path("a copy", folder))
    # A stand-in for the one input that does not come with Kiln.
    np.save("a copy/configs/wave/marmousi2_vp.npy", np.full((481, 141), 1500.0))
    tool, config = f"kiln-{example.parent.name}", "a copy" / example
    quick = re.findall(r"^# Quick try: (.*)", config.read_text(), re.MULTILINE)
    if quick:
        call(tool, config, "--backend", backend, "--check")
    call(tool, config, "--backend", backend, *shlex.split(" ".join(quick)))
    assert load(f"{example.stem}.h5")["@tool"] == tool


@pytest.mark.parametrize("tool", TOOLS)
def test_every_key_is_documented(tool):
    if not (ROOT / "host").is_dir():
        pytest.skip("the sources are not here")
    sources = [*ROOT.glob(f"host/{tool}/*.cpp"), *ROOT.glob("host/io/*.cpp")]
    code = "".join(s.read_text() for s in sources if str(s.relative_to(ROOT)) not in FOREIGN_KEYS)
    lists = re.findall(r"(?:keys\(|own\.begin\(\),)\s*\{(.*?)\}", code, re.DOTALL)
    keys = set(re.findall(r'"(\w+)"', "".join(lists)))
    assert {"seed", "output", "skip_rows"} <= keys
    assert keys - words_in_code(f"docs/{tool}*.md", "docs/inputs.md", "docs/running.md") == set()


def test_every_option_is_documented():
    helps = call("kiln-wave", "--help").stdout + call("kiln", "merge", "--help").stdout
    assert set(re.findall(r"--[\w-]+", helps)) - words_in_code("docs/running.md") == set()


def test_links_lead_somewhere():
    for page in [*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
