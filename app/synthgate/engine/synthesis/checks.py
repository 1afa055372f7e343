"""Refuses settings that cannot work on a table, from its columns' names and types alone."""

from collections.abc import Mapping

from synthgate.engine.frozen import Frozen
from synthgate.engine.roles import Roles
from synthgate.engine.synthesis import private
from synthgate.engine.synthesis.protocol import Method
from synthgate.engine.synthesis.registry import AUTO, METHODS
from synthgate.engine.synthesis.rules import Combination, Order, Range, Rule, Sum
from synthgate.engine.synthesis.settings import SynthesisSettings, parse_options
from synthgate.engine.tables.source import ColumnType
from synthgate.engine.tables.table import DATE_TYPES, ORDERED_TYPES
from synthgate.errors import InputError


def modelled(types: Mapping[str, ColumnType], roles: Roles) -> dict[str, ColumnType]:
    """The columns that a model may see: neither identifiers nor free text."""
    minted = roles.minted
    return {name: type for name, type in types.items() if name not in minted and type != "text"}


def check_settings(
    settings: SynthesisSettings, types: Mapping[str, ColumnType], roles: Roles
) -> tuple[Method, Frozen]:
    """The method that will run and its options. Raises InputError if it cannot."""
    columns = modelled(types, roles)
    if not columns:
        raise InputError(
            "nothing_to_synthesise",
            "Every column is an identifier or free text, so there is nothing to synthesise. "
            "Correct the columns' roles or types.",
        )
    method = METHODS[settings.method]
    if method is AUTO and settings.epsilon is not None:
        method = private.choose(len(columns))
    if method.kind == "genomic":
        raise InputError("bad_method", f"The method {method.name} is for genomes, not tables.")
    method.require()
    try:
        options = parse_options(method, settings.options)
    except ValueError as error:
        raise InputError("bad_options", str(error)) from None
    if hasattr(options, "check"):
        options.check(columns)
    for rule in settings.rules:
        _check_rule(rule, types, columns, method)
    return method, options


def _check_rule(
    rule: Rule, types: Mapping[str, ColumnType], columns: Mapping[str, ColumnType], method: Method
) -> None:
    def refuse(fault: str, column: str | None = None) -> InputError:
        return InputError("bad_rule", f"The {rule.rule} rule {fault}.", column)

    for name in rule.names:
        if name not in types:
            message = f"The {rule.rule} rule names {name!r}, which is not a column."
            raise InputError("unknown_column", message, name)
        if name not in columns:
            raise refuse(f"names {name!r}, whose values are made up, not synthesised", name)
        if not isinstance(rule, Combination) and types[name] not in ORDERED_TYPES:
            raise refuse(f"needs numbers or dates, and {name!r} is a {types[name]}", name)
    if len(set(rule.names)) < len(rule.names):
        raise refuse("names a column twice")
    kinds = {types[name] if types[name] in DATE_TYPES else "number" for name in rule.names}
    match rule:
        case Combination() if method.private:
            raise refuse("takes its combinations from the data, which differential privacy forbids")
        case Order() if len(kinds) > 1:
            raise refuse("needs columns that are all numbers, all dates or all datetimes")
        case Sum() if kinds != {"number"}:
            raise refuse("needs numbers, not dates")
        case Range() if rule.of_dates == (kinds == {"number"}):
            wanted = "numbers" if rule.of_dates else "ISO dates"
            raise refuse(f"needs {wanted} as the bounds of {rule.column!r}", rule.column)
