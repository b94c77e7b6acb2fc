"""The errors that the harness explains itself, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """The user's scenario, data or options are wrong. The message says what, where, and what to do."""


class ContractError(ValueError):
    """A plugin broke the API's rules. The message is published, so it holds no data, names or paths."""


class NotApplicable(Exception):
    """The plugin cannot take this data, which is neither a failure nor privacy. The message is published."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice closest to `word`, or else lists the choices."""
    by_folded = {choice.casefold(): choice for choice in sorted(choices)}
    if close := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[close[0]]}'?"
    names = list(by_folded.values())
    if not names:
        return "There are none to choose from."
    return f"Choose from: {', '.join(names[:30])}{', ...' if len(names) > 30 else ''}."
