"""Pins all that programs may rely on. Each file of tests/interface lists facts, one a line.

A fact of a release must stay for ever. `NNWELD_PIN=1` adds the new ones, and removes none.
"""

import inspect
import json
import os
import re
from collections.abc import Callable, Iterator
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import get_type_hints

import pytest
from support import ROOT, Model, execute, model_path, nnweld, require_tool
from support.generated import generate

Facts = Iterator[str]

QUANTIZED = ROOT / "examples" / "firmware" / "digits.tflite"
TYPE = re.compile(r"(?:typedef )?(?:struct|enum) (\w*) ?\{([^{}]*)\} ?(\w*);")
OPTION = re.compile(r"^  (-.*?)  (.*)\n(?:   +(.*)\n)?", re.MULTILINE)


def declarations(header: Path) -> Facts:
    """Its macros' names, its types' members in their order, and all its other declarations."""
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", header.read_text(), flags=re.DOTALL)
    yield from re.findall(r"^#(?:define|ifdef) (?!NW_|__)\w+", text, re.MULTILINE)
    text = " ".join(re.sub(r'^#.*|extern "C" \{', "", text, flags=re.MULTILINE).split())
    for tag, body, name in TYPE.findall(text):
        members = body.split(";")[:-1] or body.split(",")
        for place, member in enumerate(members):
            yield f"{tag or name} {place}: {member.strip()}"
    public = TYPE.sub("", text).replace("{ public:", ";").partition("private:")[0]
    yield from (piece.strip() for piece in public.split(";")[:-1])


def keys(value: object, path: str) -> Facts:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from keys(member, f"{path}.{key}")
    elif isinstance(value, list):
        yield f"{path}: list"
        for item in value:
            yield from keys(item, f"{path}[]")
    else:
        yield f"{path}: {'number' if type(value) in (int, float) else type(value).__name__}"


def library(_: Path) -> Facts:
    yield from declarations(ROOT / "include" / "nnweld.h")


def generated_c(folder: Path) -> Facts:
    out = generate(QUANTIZED, folder, "--threads", "2", "--weights", "file")
    yield from declarations(out / "net.h")
    yield from (f"the file {path.name}" for path in out.glob("net.[hw]*"))
    out = generate(QUANTIZED, folder, "--threads", "2", "--target", "avx2")
    sources = "".join(path.read_text() for path in out.glob("*.c"))
    yield from (f"the user's {name}" for name in re.findall(r"#ifn?def (NET_\w+)", sources))


def generated_cxx(folder: Path) -> Facts:
    yield from declarations(generate(QUANTIZED, folder, "--target", "acl-neon") / "net.h")


def commands(_: Path) -> Facts:
    listed = nnweld("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    for command in re.findall(r"^  (\w+)", listed, re.MULTILINE):
        text = nnweld(command, "--help").stdout
        yield text.splitlines()[0]
        for label, about, choices in OPTION.findall(text):
            option = re.sub(r"(?<!,) .*", " VALUE", label)
            yield f"{command} {option}"
            yield from (f"{option}: {choice}" for choice in choices.split(", ") if choice)
            yield from (f"{option}: {n} (default)" for n in re.findall(r"default: (\d+)", about))


def reports(folder: Path) -> Facts:
    require_tool("cc")
    quick = ("--target", "portable", "--json", "--profile", "--seconds", "0.001")
    m = Model()
    x = m.Conv(m.input("x", [1, 1, 32, 32]), m.weight(16, 1, 3, 3))
    m.output(m.NonZero(m.MaxPool(x, kernel_shape=[2, 2], strides=[8, 8])))
    streamed = (m.save(folder / "streamed.onnx"), "--optimize", "memory")
    for command, *arguments in [
        ("bench", QUANTIZED, *quick),
        ("bench", *streamed, *quick),
        ("inspect", QUANTIZED, *quick),
        ("inspect", *streamed, *quick),
        ("inspect", QUANTIZED, "--json", "--target", "acl-neon"),
    ]:
        yield from keys(json.loads(nnweld(command, *arguments).stdout), command)

    m = Model()
    m.output(m.Neg(m.input("x", [20])))
    model = model_path(m, folder)
    spoiler = folder / "spoiling-cc"
    spoiler.write_text(
        '#!/bin/sh\nfor a; do case $a in *.c) sed -i "s/(bundle_negate(a))/(a)/" "$a"; esac; done\n'
        'exec cc -O0 "$@"\n'
    )
    spoiler.chmod(0o755)
    kept = folder / "kept"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CC", str(spoiler))
        report = nnweld("verify", model, "--json", "-o", kept, status=1).stdout
    yield from keys(json.loads(report), "verify")
    yield from (f"verify -o: {path.relative_to(kept)}" for path in kept.rglob("*.npy"))
    for form in ("npy", "pb"):
        nnweld("run", model, kept / "inputs/input_0.npy", "-o", folder / "ran", "--format", form)
    yield from (f"run -o: {path.name}" for path in (folder / "ran").iterdir())


def cmake(folder: Path) -> Facts:
    script = folder / "keywords.cmake"
    script.write_text(f"""
        include("{ROOT}/cmake/package/add_model.cmake")
        set_property(GLOBAL PROPERTY _nnweld_command nnweld)
        set(CMAKE_C_COMPILER cc)
        nnweld_add_model(app model.onnx unknown)""")
    refusal = execute(require_tool("cmake"), "-P", script, status=1).stderr
    keywords = refusal.partition("are")[2].partition(".")[0].split()
    yield from (f"nnweld_add_model {keyword}" for keyword in keywords)


def members(name: str, thing: object) -> Facts:
    if isinstance(thing, type):
        yield from (f"{name} is a {base.__name__}" for base in thing.__bases__)
        for member in {**vars(thing), **getattr(thing, "__annotations__", {})}:
            if not member.startswith("_") or member in ("__init__", "__enter__"):
                yield from members(f"{name}.{member}", getattr(thing, member, None))
    yield name
    if isinstance(thing, Enum):
        yield f"{name} = {thing.value}"
    if not (inspect.isfunction(thing) or inspect.ismethod(thing)):
        return
    for place, each in enumerate(inspect.signature(thing).parameters.values()):
        where = "" if each.kind in (each.KEYWORD_ONLY, each.VAR_KEYWORD) else f"{place}: "
        yield f"{name}({where}{each.replace(annotation=each.empty)})"
        for options in re.findall(r"Unpack\[(\w+)\]", str(each.annotation)):
            hints = get_type_hints(getattr(import_module("nnweld._options"), options))
            yield from (f"{name}({keyword}=)" for keyword in hints)


def python(_: Path) -> Facts:
    package = import_module("support.package").nnweld
    for module in (package, import_module("nnweld.backend")):
        for name in module.__all__:
            yield from members(f"{module.__name__}.{name}", getattr(module, name))
    for name in ("NodeArg", "ModelMetadata"):  # A session gives these, so only their fields count.
        fields = get_type_hints(getattr(package._session, name))
        yield from (f"a session's {name}.{field}" for field in fields)


@pytest.mark.parametrize(
    "part", [library, generated_c, generated_cxx, commands, reports, cmake, python]
)
def test_the_interface_is_as_pinned(part: Callable[[Path], Facts], tmp_path: Path) -> None:
    path = ROOT / "tests" / "interface" / f"{part.__name__}.txt"
    present, pinned = set(part(tmp_path)), set(path.read_text().splitlines())
    assert sorted(pinned - present) == [], "programs may rely on these"
    if os.environ.get("NNWELD_PIN"):
        path.write_text("".join(f"{fact}\n" for fact in sorted(present)))
    else:
        assert sorted(present - pinned) == [], "if these are for ever, add them with NNWELD_PIN=1"


def test_each_variable_that_is_read_is_promised_or_disclaimed() -> None:
    sources = [*ROOT.glob("src/**/*.c"), *ROOT.glob("cli/**/*.c"), *ROOT.glob("python/**/*.py")]
    text = "".join(path.read_text() for path in sources)
    read = set(re.findall(r'(?:getenv|environ\.get|environ)[(\[]"(\w+)"', text))
    stated = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "compatibility.md").read_text()))
    assert {"NNWELD_CACHE"} <= read <= stated
