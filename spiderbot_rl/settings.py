"""Typed, immutable settings, read from YAML and validated once."""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from spiderbot_rl.errors import InputError, suggest
from spiderbot_rl.files import read_bytes

MAX_YAML_BYTES = 1 << 20
MAX_YAML_DEPTH = 32
MAX_YAML_VALUES = 100_000  # counted with aliases expanded
INDENTING_TAB = re.compile(rb"^ *\t", re.MULTILINE)
# How a stored run spells a path that is not UTF-8. libyaml refuses it, but the run has to open.
UNDECODED_BYTE = re.compile(rb"\\uDC[89A-F][0-9A-F]")

Tree = dict[str, Any]


class Settings(BaseModel):
    """A field added after a release needs a default that keeps stored files meaning the same."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        if isinstance(data, Mapping):
            for key, value in data.items():
                if key not in cls.model_fields:
                    raise unknown_key(key, cls.model_fields)
                kind = cls.model_fields[key].annotation
                values = (
                    value.values()
                    if kind == dict[str, float] and isinstance(value, dict)
                    else [value]
                )
                if kind is not bool and any(isinstance(each, bool) for each in values):
                    raise PydanticCustomError("key", "cannot be true or false.", {"key": key})
                if isinstance(value, int) and abs(value) > sys.maxsize:
                    raise PydanticCustomError("key", "this number is too large.", {"key": key})
        return data


def unknown_key(key: object, known: Iterable[str]) -> PydanticCustomError:
    remedy = suggest(str(key), known)
    return PydanticCustomError("key", "unknown key. {remedy}", {"key": key, "remedy": remedy})


def _ordered(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError("write the range as [lowest, highest]")
    return pair


Range = Annotated[tuple[float, float], AfterValidator(_ordered)]
ModelT = TypeVar("ModelT", bound=BaseModel)


def validate(model: type[ModelT], data: Any, source: object) -> ModelT:
    """Build `model`, or raise one message naming the source, the key and what it should be."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        key, problem = explain(error.errors()[0])
    raise InputError(": ".join(filter(None, [str(source), key, problem])))


def explain(error: ErrorDetails) -> tuple[str, str]:
    """The dotted key that one of pydantic's errors is about, and a sentence for the user."""
    keys = list(error["loc"])
    if error["type"] == "key":
        keys.append(error["ctx"]["key"])
        problem = error["msg"]
    elif error["type"] == "missing":
        problem = "this is missing. Add it."
    else:
        problem = re.sub(r"^(Value error, |Input )", "", error["msg"])
        if not isinstance(error["input"], Mapping):
            problem += f" (got {error['input']!r:.60})"
        problem += "" if problem.endswith(("?", ".")) else "."
    return ".".join(map(str, keys)), problem


def check_version(data: Mapping[str, Any], supported: int, source: object) -> None:
    version = data.get("format_version", supported)
    if isinstance(version, int) and version > supported:
        raise InputError(
            f"{source} has format version {version}, and this release reads up to {supported}. "
            "Upgrade spiderbot_rl."
        )


class _Loader(yaml.CSafeLoader):
    """Reads 1e-3 as a number and 010 as ten, and refuses a key that appears twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"'{key.value}' appears twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_decimal(self, node: yaml.ScalarNode) -> int:
        return (
            int(node.value) if node.value.lstrip("+-").isdigit() else self.construct_yaml_int(node)
        )


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_decimal)
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), "-+.0123456789"
)


def _within_limits(tree: Any) -> bool:
    level, count = [tree], 0
    for _ in range(MAX_YAML_DEPTH):
        nested = [item for item in level if isinstance(item, dict | list)]
        count += sum(map(len, nested))
        if count > MAX_YAML_VALUES:
            return False
        level = [v for item in nested for v in (item.values() if isinstance(item, dict) else item)]
    return not level


def _too_deep(data: bytes) -> bool:
    """libyaml builds its tree by recursion in C, where a deep one would overflow the stack."""
    changes = (
        isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        for event in yaml.parse(data, _Loader)
    )
    return any(depth > MAX_YAML_DEPTH for depth in accumulate(changes))


def parse_yaml(text: bytes | str, source: object) -> Any:
    """libyaml decodes bytes itself: UTF-8, or UTF-16 with a byte-order mark."""
    data = UNDECODED_BYTE.sub(rb"\\uFFFD", os.fsencode(text))
    try:
        if not _too_deep(data) and _within_limits(tree := yaml.load(data, _Loader)):
            return tree
    except yaml.MarkedYAMLError as error:
        if "nesting depth" not in str(error.problem):  # libyaml's own limit, far above ours
            raise InputError(f"{source}, {_explain_yaml(error, data)}") from None
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise InputError(
            f"{source}, line {line}: this is not UTF-8 text ({error.reason}). Save it as UTF-8."
        ) from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{source} is not YAML ({cause}). Is it the right file?") from None
    raise InputError(
        f"{source} is nested over {MAX_YAML_DEPTH} deep or holds over {MAX_YAML_VALUES:,} values. "
        "Is it the right file?"
    )


def _explain_yaml(error: yaml.MarkedYAMLError, data: bytes) -> str:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    remedy = "Indent with spaces, not tabs." if INDENTING_TAB.search(data) else "Correct the YAML."
    if "\N{NO-BREAK SPACE}".encode() in data:  # as text copied from a web page has
        remedy += " The file has no-break spaces: type ordinary ones in their place."
    return f"line {line}: {error.problem}. {remedy}"


def read_yaml(path: Path) -> Tree:
    tree = parse_yaml(read_bytes(path, MAX_YAML_BYTES), path)
    if not isinstance(tree, dict):
        raise InputError(f"{path} holds no settings. Write them as 'key: value' lines.")
    return tree


def to_yaml(settings: BaseModel) -> str:
    tree = settings.model_dump(mode="json")
    return yaml.safe_dump(tree, sort_keys=False, default_flow_style=None, allow_unicode=True)


def merge(*trees: Mapping[str, Any]) -> Tree:
    """Lay each tree over the ones before it, key by key."""
    merged: Tree = {}
    for tree in trees:
        for key, value in tree.items():
            if isinstance(value, Mapping):
                below = merged.get(key)
                merged[key] = merge(below if isinstance(below, Mapping) else {}, value)
            else:
                merged[key] = value
    return merged


def nest(dotted_key: str, value: Any) -> Tree:
    """('a.b', 1) gives {'a': {'b': 1}}."""
    head, _, tail = dotted_key.partition(".")
    return {head: nest(tail, value) if tail else value}


def parse_assignment(text: str) -> Tree:
    """'algo.discount=0.9' gives {'algo': {'discount': 0.9}}."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"'{text}' is not a setting. Write KEY=VALUE, such as algo.discount=0.9.")
    return nest(key.strip(), parse_yaml(value, f"The value in '{text}'"))


def split_words(text: str, parameter: str) -> list[str]:
    """A node's parameter that lists several things, split as a shell would."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"Bad parameter: {parameter}: {error}. Close the quote.") from None
