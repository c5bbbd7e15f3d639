"""The shape of a reply: its schema for the request, and its validation."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum
from functools import cache
from typing import Any, Literal, TypeVar, cast, get_args, get_origin, get_type_hints, overload

from .base import BadReply, Model, Prompt

T = TypeVar("T")
R = TypeVar("R")
_SCALARS = {str: "string", int: "integer", bool: "boolean"}
# Some local servers leave the thinking in the text. Only its end is looked for: a chat template may have opened it.
_END_OF_THINKING = re.compile(
    r"</(?:\w{1,10}:)?(?:think|thinking|thought|reasoning)>|\[/THINK\]|◁/think▷|<channel\|>"
    r"|<\|channel\|>final[^{]{0,40}?<\|message\|>"
)
_NUMBER = re.compile(r"[0-9]+")
_FENCED = re.compile(r"[^{`]*+`{3,}+\w*+\s*+(\{.*\})\s*+`{3,}+[^{}`]*+", re.DOTALL)


@overload
async def ask_for(model: Model, system: str, user: str, shape: type[T], *, max_tokens: int = ...) -> T: ...
@overload
async def ask_for(
    model: Model, system: str, user: str, shape: type[T], accept: Callable[[T], R], max_tokens: int = ...
) -> R: ...
async def ask_for(
    model: Model,
    system: str,
    user: str,
    shape: type[T],
    accept: Callable[[T], Any] = lambda reply: reply,
    max_tokens: int = Prompt.max_tokens,
) -> Any:
    """Ask the model, and pass its parsed reply to `accept`. A BadReply, also from `accept`, gets one clean retry."""
    prompt = Prompt(system, user, schema_of(shape), max_tokens)
    try:
        return accept(parse_reply(await model.ask(prompt), shape))
    except BadReply:
        return accept(parse_reply(await model.ask(prompt), shape))


def schema_of(shape: Any) -> dict[str, Any]:
    """Return the JSON schema of a dataclass, in the subset that every provider enforces.

    That subset cannot type each place of an array, so a named tuple is asked for as strings.
    """
    if is_dataclass(shape):
        properties = {name: schema_of(hint) for name, hint in get_type_hints(shape).items()}
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
    if get_origin(shape) in (list, tuple):
        return {"type": "array", "items": schema_of(get_args(shape)[0])}
    if get_origin(shape) is Literal:
        return {"type": "string", "enum": list(get_args(shape))}
    if issubclass(shape, tuple):
        return schema_of(list[str])
    if issubclass(shape, Enum):
        return {"type": "string", "enum": [member.value for member in shape]}
    return {"type": _SCALARS[shape]}


def parse_reply(text: str, shape: type[T]) -> T:
    """Parse and validate a reply. Raises BadReply, whose message never holds the model's words."""
    from pydantic import ValidationError

    data = _json_after_thinking(text.removeprefix("\ufeff").strip().removesuffix("<|return|>"))
    try:
        reply: T = _validator(cast(type, shape))(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "top level"
        raise BadReply(f"the model's reply does not fit the schema ({where}: {first['msg']})") from None
    return reply


def _json_after_thinking(text: str) -> Any:
    """Parse what follows the thinking. A reply may also just quote such a tag in one of its strings."""
    end = _END_OF_THINKING.search(text)
    if end is None:
        return _parse_json(_unfenced(text))
    whole = _unfenced(text)
    if end[0] in whole:
        with suppress(BadReply):
            return _parse_json(whole)
    return _parse_json(_unfenced(text[end.end() :].strip()))


def _unfenced(text: str) -> str:
    fenced = _FENCED.fullmatch(text)
    return fenced[1] if fenced else text


def _parse_json(text: str) -> Any:
    if not text:
        raise BadReply("the model's reply is empty")
    try:
        return json.loads(text, strict=False, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError):
        raise BadReply("the model's reply is not JSON") from None


@cache
def _validator(shape: type) -> Callable[[Any], Any]:
    from pydantic import TypeAdapter

    adapter: TypeAdapter[Any] = TypeAdapter(shape)
    return lambda data: adapter.validate_python(_tidied(data, shape))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a repeated key: a second `findings` would silently replace the first."""
    if len(members := dict(pairs)) < len(pairs):
        raise BadReply("the model's reply repeats a key")
    return members


def _tidied(data: Any, shape: Any) -> Any:
    """Respell what no schema may have enforced: the case of a choice, and a number in a string, such as "[2]"."""
    if isinstance(data, str):
        return _respelt(data, shape)
    if isinstance(data, list) and get_origin(shape) in (list, tuple):
        return [_tidied(item, get_args(shape)[0]) for item in data]
    fields = _fields_of(shape)
    if isinstance(data, list) and len(data) == len(fields):
        return list(map(_tidied, data, fields.values()))
    if isinstance(data, dict) and fields:
        return {name: _tidied(value, fields[name]) for name, value in data.items() if name in fields}
    return data


def _respelt(text: str, shape: Any) -> str:
    if shape is int and (number := _NUMBER.search(text)):
        return number[0]
    return next((word for word in schema_of(shape).get("enum", ()) if word.lower() == text.strip().lower()), text)


@cache
def _fields_of(shape: Any) -> dict[str, Any]:
    return get_type_hints(shape) if is_dataclass(shape) or hasattr(shape, "_fields") else {}
