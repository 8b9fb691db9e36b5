"""Click's complaints about a command line, which it words only in English, as messages."""

import re

from bukva.messages import Message

_NAME = r"'?(?P<name>.+?)'?"
_COMPLAINTS = {
    "missing_command": r"Missing command",
    "no_such_command": r"No such command '(?P<name>.*?)'",
    "missing_argument": rf"Missing argument {_NAME}\.",
    "missing_option": r"Missing option (?P<name>'.*')",
    "similar_option": r"No such option:? '?(?P<name>-[^\s']*).*?(?P<similar>--[\w-]+)",
    "no_such_option": r"No such option:? '?(?P<name>-[^\s']*)",
    "needless_value": rf"Option {_NAME} does not take a value",
    "missing_value": rf"Option {_NAME} requires",
    "extra_arguments": r"Got unexpected extra argument\S* \((?P<name>.*)\)",
    "wrong_choice": r"Invalid value for (?P<name>.+?): .* is not one of (?P<choices>.*)\.",
    "too_small": r"Invalid value for (?P<name>.+?): .* is not in the range x>=(?P<least>.*)\.",
    "out_of_range": r"Invalid value for (?P<name>.+?): .* is not in the range (?P<least>.*)<=x<=(?P<most>.*)\.",
    "not_a_number": r"Invalid value for (?P<name>.+?): .* valid (number|integer|float)",
    "wrong_value": r"Invalid value for (?P<name>.+?): ",
}


def usage_message(complaint: str, command: str) -> Message:
    """What is wrong with a call of `command`, and where its help is."""
    found = ((code, re.match(pattern, complaint)) for code, pattern in _COMPLAINTS.items())
    code, values = next(((code, match.groupdict()) for code, match in found if match), ("wrong_call", {}))
    plain = {name: value.replace("'", "") for name, value in values.items()}
    cause = Message(f"usage.{code}", complaint=complaint, **plain)
    return Message("usage.see_help", cause=cause, command=command)
