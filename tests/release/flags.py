"""Prints a `grantkeeper` script's commands and flags as JSON. Runs on that script's own Python.

`--help` hides the variables, so the script is run as far as the call to typer.
"""

import json
import runpy
import sys
from enum import EnumType
from typing import Literal, get_args, get_origin

import typer


def commands(command, name="grantkeeper"):
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    options = [each for each in command.params if each not in arguments]
    found = {
        name: {
            **{f"argument {n}": _traits(each) for n, each in enumerate(arguments, 1)},
            **{each.opts[0]: _option(each) for each in options},
            "required": [each.opts[0] for each in options if each.required]
            + [f"argument {n}" for n, each in enumerate(arguments, 1) if each.required],
        }
    }
    for word, child in getattr(command, "commands", {}).items():
        found |= commands(child, f"{name} {word}")
    return found


def _option(option):
    traits = {
        "spellings": [*option.opts, *option.secondary_opts],
        "takes a value": not option.is_flag,
    }
    return traits | ({"variable": option.envvar} if option.envvar else {}) | _traits(option)


def _traits(parameter):
    default, annotation = parameter.default, parameter.type_descriptor.annotation
    traits = {
        "default": default.split(",") if isinstance(default, str) and "," in default else default,
        "enum": _choices(annotation),
        "minimum": parameter.min,
        "maximum": parameter.max,
        "repeats": parameter.multiple or parameter.nargs == -1 or None,
    }
    return {name: value for name, value in traits.items() if value is not None or name == "default"}


def _choices(annotation):
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return list(annotation) if isinstance(annotation, EnumType) else None


def _describe(app, *_args, **_options):
    print(json.dumps(commands(typer.main.get_command(app)), default=str))


if __name__ == "__main__":
    typer.Typer.__call__ = _describe
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
