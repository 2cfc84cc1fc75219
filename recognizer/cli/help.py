"""`--help` with every default, and with plain names where typer would print Python's types."""

import functools
import re
from collections.abc import Callable
from typing import Any

from typer.core import TyperCommand, TyperGroup

_PLAIN = {"bool": "", "str": "TEXT", "path": "PATH", "int": "N", "float": "NUMBER"}


class PlainCommand(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _rename_types(self.get_params(ctx))
        _state_defaults(self.get_params(ctx))
        super().format_help(ctx, formatter)


class PlainGroup(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _rename_types(self.get_params(ctx))
        super().format_help(ctx, formatter)


def _rename_types(parameters: list[Any]) -> None:
    # A metavar won't do: an argument's replaces its name, and leaves its type.
    for parameter in parameters:
        parameter.display_type = functools.partial(_plain_type, parameter.display_type)


def _state_defaults(parameters: list[Any]) -> None:
    """typer says nothing of a value that is None unless given."""
    for parameter in parameters:
        if parameter.default is None and parameter.show_default is True and not parameter.required:
            parameter.show_default = "none"


def _plain_type(display_type: Callable[[Any], str], ctx: Any) -> str:
    name = re.sub(r"[<>\]]|list\[| range", "", display_type(ctx))
    return _PLAIN.get(name.lower(), name)
