"""A program or a notebook written against a release keeps working in every later one.

public_surface.txt has a line for each public name and each option of `course`. After adding to the
surface, run `python tests/test_public_surface.py`. It writes nothing while anything is broken.
"""

import ast
import dataclasses
import importlib
import inspect
import json
import math
import pkgutil
import re
import sys
import textwrap
import types
from pathlib import Path
from typing import NamedTuple

import click
import pytest

import course_lib
from course_lib import cli

RECORD = Path(__file__).with_name("public_surface.txt")
CALLED_BY_GENERATED_NOTEBOOKS = ["course_lib.grading.for_nbgrader.points"]
OPERATOR = re.compile(r"__(getitem|contains|iter|len|bool|call|r?(add|sub|mul|(true|floor)div))__")

# A surface is a dict from each name to its details: a signature, an option's facts, or "".


class Source(str):
    """Text that a signature prints without quotes."""

    __repr__ = str.__str__


def fields_of(thing):
    return dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()


def signature(thing):
    """As in a def, with no annotations, and with defaults that read the same in every process."""
    factories = {f.name: f.default_factory for f in fields_of(thing) if callable(f.default_factory)}
    parameters = []
    for parameter in inspect.signature(thing).parameters.values():
        default = factories[parameter.name]() if parameter.name in factories else parameter.default
        if default is not parameter.empty:
            default = Source(as_source(default))
        parameters.append(parameter.replace(annotation=parameter.empty, default=default))
    return str(inspect.Signature(parameters))


def as_source(value):
    if isinstance(value, set | frozenset) and value:
        return f"{{{', '.join(sorted(map(as_source, value)))}}}"
    if callable(value) and hasattr(value, "__name__"):
        return value.__name__.strip("<>")
    return type(value).__name__ if repr(value).startswith("<") else repr(value)


def is_ours(kind):
    return inspect.isclass(kind) and kind.__module__.partition(".")[0] == "course_lib"


def set_on_self(kind):
    """Read from the source, since most of these classes cannot be built without arguments."""
    for method in map(inspect.unwrap, filter(inspect.isfunction, vars(kind).values())):
        if not Path(method.__code__.co_filename).is_file():
            continue  # A dataclass's generated method.
        for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(method)))):
            match node:
                case ast.Attribute(ast.Name("self"), name, ast.Store()):
                    yield name
                case ast.Call(
                    ast.Attribute(attr="register_buffer" | "register_parameter" | "add_module"),
                    [ast.Constant(name), *_],
                ):
                    yield name
                case ast.Call(ast.Attribute(attr="__setattr__"), [_, ast.Constant(name), _]):
                    yield name


def members(name, kind):
    names = {field.name for field in fields_of(kind)}
    for base in filter(is_ours, kind.__mro__):
        names.update(vars(base), set_on_self(base))
    for member in names:
        if OPERATOR.fullmatch(member):
            yield f"{name}.{member}", ""
        elif not member.startswith("_"):
            value = getattr(kind, member, None)
            is_method = inspect.isfunction(value) or inspect.ismethod(value)
            yield f"{name}.{member}", signature(value) if is_method else ""
    if hasattr(kind, "_fields"):  # One more field, even with a default, breaks `a, b = result`.
        yield f"{name} unpacks to {', '.join(kind._fields)}", ""


def entries(name, thing, public=()):
    """A function's result counts too, if its class has no public name to be recorded under."""
    if inspect.isclass(thing):
        has_own = inspect.isfunction(thing.__init__) or inspect.isfunction(thing.__new__)
        yield name, signature(thing) if has_own else "()"
        yield from members(name, thing)
    elif callable(thing):
        yield name, signature(thing)
        result = inspect.signature(thing).return_annotation
        if is_ours(result) and not any(result is other for other in public):
            yield from members(f"{name}->result", result)
    else:
        yield name, ""


def command_entries(name, command):
    yield name, ""
    arguments = [option for option in command.params if isinstance(option, click.Argument)]
    for option in command.params:
        info = option.to_info_dict()
        count = info["nargs"]
        facts = {
            "required": info["required"] or None,
            "default": info["default"],
            "values": 0 if info.get("is_flag") else {1: None, -1: "any"}.get(count, count),
            "repeats": info["multiple"] or None,
            **{key: info["type"].get(key) for key in ("choices", "min", "max")},
        }
        facts = {key: value for key, value in facts.items() if value not in (None, ())}
        flags = [*option.opts, *option.secondary_opts]
        for flag in [f"argument {arguments.index(option) + 1}"] if option in arguments else flags:
            yield f"{name} {flag}", f" {json.dumps(facts, default=str)}" if facts else ""


def public_modules():
    names = [module.name for module in pkgutil.walk_packages(course_lib.__path__, "course_lib.")]
    modules = map(importlib.import_module, ["course_lib", *names])
    return [module for module in modules if getattr(module, "__all__", None)]


def surface():
    things = {f"{m.__name__}.{n}": getattr(m, n) for m in public_modules() for n in m.__all__}
    things |= {name: pkgutil.resolve_name(name) for name in CALLED_BY_GENERATED_NOTEBOOKS}
    found = {}
    for name, thing in things.items():
        found.update(entries(name, thing, things.values()))
    context = click.Context(cli.main)
    for name in cli.main.list_commands(context):
        found.update(command_entries(f"course {name}", cli.main.get_command(context, name)))
    return found


def recorded(path=RECORD):
    lines = path.read_text(encoding="utf-8").splitlines()
    return dict(re.fullmatch(r"(.*?)(\(.*| \{.*|)", line).groups() for line in lines)


def record(now, path=RECORD):
    if broken := breaks(recorded(path), now):
        sys.exit("\n".join(["Nothing was recorded. Mend these first:", *broken]))
    path.write_text("".join(f"{name}{now[name]}\n" for name in sorted(now)), encoding="utf-8")


def breaks(before, now):
    """Each way in which code that worked ``before`` would fail, or do something else, ``now``."""
    found = [f"{name} is gone" for name in before.keys() - now.keys()]
    for name in before.keys() & now.keys():
        compare = option_breaks if name.startswith("course ") else call_breaks
        found += [f"{name}: {fault}" for fault in compare(before[name], now[name])]
    for name in now.keys() - before.keys():
        command = " ".join(name.split()[:2])
        if name.startswith("course ") and command in before and facts_of(now[name]).get("required"):
            found.append(f"{name}: it is new and required")
    return sorted(found)


class Parameter(NamedTuple):
    place: int | None
    by_name: bool
    default: str | None


def parameters_of(details):
    spec = ast.parse(f"def f{details}: pass").body[0].args
    by_place = [*spec.posonlyargs, *spec.args]
    defaults = [None] * (len(by_place) - len(spec.defaults)) + spec.defaults + spec.kw_defaults
    found = {
        argument.arg: Parameter(
            by_place.index(argument) if argument in by_place else None,
            argument not in spec.posonlyargs,
            default and ast.unparse(default),
        )
        for argument, default in zip([*by_place, *spec.kwonlyargs], defaults, strict=True)
    }
    if spec.vararg:
        found["*args"] = Parameter(len(by_place), False, "()")
    if spec.kwarg:
        found["**kwargs"] = Parameter(None, False, "{}")
    return found


def call_breaks(before, now):
    if not (before and now):
        if before != now:
            yield "it can no longer be called" if before else "it must now be called"
        return
    old, new = parameters_of(before), parameters_of(now)
    for name in new.keys() - old.keys():
        if new[name].default is None:
            yield f"{name} is new and required"
    for name, was in old.items():
        if name not in new:
            yield f"{name} is gone"
        elif was.place not in (None, new[name].place) or (was.by_name and not new[name].by_name):
            yield f"{name} cannot be passed as before"
        elif was.default is not None and new[name].default is None:
            yield f"{name} is now required"
        elif was.default not in (None, new[name].default):
            yield f"the default of {name} was {was.default} and is {new[name].default}"


def facts_of(details):
    return json.loads(details or "{}")


def option_breaks(before, now):
    old, new = facts_of(before), facts_of(now)
    if new.get("required") and not old.get("required"):
        yield "it is now required"
    elif not old.get("required") and old.get("default") != new.get("default"):
        yield f"the default was {old.get('default')!r} and is {new.get('default')!r}"
    if "choices" in new and not ("choices" in old and set(old["choices"]) <= set(new["choices"])):
        yield "it has fewer choices"
    raised = new.get("min", -math.inf) > old.get("min", -math.inf)
    if raised or new.get("max", math.inf) < old.get("max", math.inf):
        yield "its range is narrower"
    if new.get("values") not in (old.get("values"), "any"):
        yield "it takes another number of values"
    if old.get("repeats") and not new.get("repeats"):
        yield "it can no longer be repeated"


def test_nothing_public_is_broken():
    assert breaks(recorded(), surface()) == []


def test_nothing_becomes_public_by_accident():
    new = sorted(name + details for name, details in surface().items() - recorded().items())
    assert not new, "if these are meant to be public, run python tests/test_public_surface.py"


def test_notebooks_import_only_public_names(repository):
    """Learners keep their copies of the lessons, so whatever a lesson imports is promised."""
    public, private = set(recorded()), set()
    modules = {entry.rpartition(".")[0] for entry in public}
    for path in [*repository.glob("lessons/*.ipynb"), *repository.glob("assignments/*/*.ipynb")]:
        cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
        code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("course_lib"):
                private |= {f"{node.module}.{alias.name}" for alias in node.names}
    assert not sorted(private - public - modules)


def test_every_public_module_has_its_place_in_the_book(repository):
    pages = "".join(path.read_text("utf-8") for path in repository.glob("book/api/*.md"))
    missing = {module.__name__ for module in public_modules()} - {"course_lib"}
    assert not sorted(missing - set(re.findall(r"automodule:: (\S+)", pages)))


TOYS = """
import dataclasses, typing, click

class Layer:
    def __init__(self, width, bias=True):
        self.gain, self._cache = 1.0, None
        self.register_buffer("table", None)
    def forward(self, x, mask=None, *, scale=1.0): ...
    @property
    def size(self): ...
    def __len__(self): ...

class Deeper(Layer): ...

@dataclasses.dataclass
class Summary:
    graded: int
    notes: list = dataclasses.field(default_factory=list)

class Batch(typing.NamedTuple):
    ids: list

@dataclasses.dataclass
class Hidden:
    rows: list

def progress(chapter, **options) -> Hidden: ...

@click.command()
@click.argument("folder", required=False)
@click.option("--jobs", type=click.IntRange(1))
@click.option("--sandbox", type=click.Choice(["auto", "off"]), default="auto")
@click.option("--set", multiple=True)
def grade(**options): ...
"""


@pytest.fixture
def toys(tmp_path, monkeypatch):
    """The surface of the toys, after replacing some of their source."""

    def surface_with(old="", new=""):
        assert old in TOYS
        path = tmp_path / f"toys{len(list(tmp_path.iterdir()))}.py"
        path.write_text(TOYS.replace(old, new))
        module = types.ModuleType("course_lib.toys")
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(compile(path.read_text(), path, "exec"), vars(module))
        found = dict(command_entries("course grade", module.grade))
        for name in ("Layer", "Deeper", "Summary", "Batch", "progress"):
            found.update(entries(name, getattr(module, name)))
        return found

    return surface_with


@pytest.fixture
def toy_record(toys, tmp_path):
    path = tmp_path / "record.txt"
    path.touch()
    record(toys(), path)
    return path


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("self.gain", "self.weight", "Layer.gain is gone"),
        ("self.gain", "self.weight", "Deeper.gain is gone"),
        ('"table"', '"codes"', "Layer.table is gone"),
        ("graded: int", "graded: dataclasses.InitVar[int]", "Summary.graded is gone"),
        ("rows: list", "lines: list", "progress->result.rows is gone"),
        ("__len__", "length", "Layer.__len__ is gone"),
        ("@property", "", "Layer.size: it must now be called"),
        ("ids: list", "ids: list; mask: list = None", "Batch unpacks to ids is gone"),
        ("bias=True", "bias=False", "Layer: the default of bias was True and is False"),
        ("scale=1.0", "scale=0.5", "Layer.forward: the default of scale was 1.0 and is 0.5"),
        ("factory=list", "factory=dict", "Summary: the default of notes was [] and is {}"),
        ("bias=True", "bias", "Layer: bias is now required"),
        ("scale=1.0", "scale=1.0, cache", "Layer.forward: cache is new and required"),
        ("(chapter,", "(chapter, book,", "progress: book is new and required"),
        ("graded: int", "graded: int; late: int", "Summary: late is new and required"),
        ("mask=None, *,", "*, mask=None,", "Layer.forward: mask cannot be passed as before"),
        ("x, mask", "x, cache=None, mask", "Layer.forward: mask cannot be passed as before"),
        ("(chapter,", "(chapter, /,", "progress: chapter cannot be passed as before"),
        ("(chapter,", "(number,", "progress: chapter is gone"),
        ("chapter, **options", "chapter", "progress: **kwargs is gone"),
        ("--jobs", "--workers", "course grade --jobs is gone"),
        ('="auto"', '="off"', "course grade --sandbox: the default was 'auto' and is 'off'"),
        (', "off"]', "]", "course grade --sandbox: it has fewer choices"),
        ("IntRange(1)", "IntRange(2)", "course grade --jobs: its range is narrower"),
        ("IntRange(1)", "IntRange(1, 8)", "course grade --jobs: its range is narrower"),
        ('"--jobs"', '"--jobs", required=True', "course grade --jobs: it is now required"),
        ("required=False", "required=True", "course grade argument 1: it is now required"),
        ('"--jobs"', '"--jobs", nargs=2', "course grade --jobs: it takes another number of values"),
        (", multiple=True", "", "course grade --set: it can no longer be repeated"),
        (
            "def grade",
            '@click.option("--out", required=True)\ndef grade',
            "course grade --out: it is new and required",
        ),
    ],
)
def test_a_break_is_found_and_cannot_be_recorded(toys, toy_record, old, new, fault):
    before, now = toy_record.read_text(), toys(old, new)
    assert fault in breaks(recorded(toy_record), now)
    with pytest.raises(SystemExit, match=re.escape(fault)):
        record(now, toy_record)
    assert toy_record.read_text() == before


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("scale=1.0", "cache=None, scale=1.0"),
        ("self.gain,", "self.shift = self.gain,"),
        ("graded: int", "graded: int; late: int = dataclasses.field(default=0, kw_only=True)"),
        ("(chapter,", "(chapter=1,"),
        ("required=False", "nargs=-1"),
        ('"off"]', '"off", "require"]'),
        ("def grade", '@click.option("--late")\ndef grade'),
    ],
)
def test_an_addition_can_be_recorded_and_is_then_promised(toys, toy_record, old, new):
    now = toys(old, new)
    record(now, toy_record)
    assert recorded(toy_record) == now
    assert breaks(recorded(toy_record), toys())


def test_private_attributes_are_not_promised(toys):
    assert toys("self._cache", "self._memory") == toys()


if __name__ == "__main__":
    record(surface())
