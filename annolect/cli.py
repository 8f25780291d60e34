"""The entry point of `annolect` and `manage.py`."""

import ast
import io
import os
import sys
from difflib import get_close_matches
from pathlib import Path

import annotation
from annolect import __version__
from annolect.errors import UserError
from annolect.startup import start_django
from annolect.terminal import harmless

COMMANDS = Path(annotation.__file__).parent / "management" / "commands"


def overview() -> str:
    """The list of commands. Read from their source, since starting Django to ask them would take a second."""
    lines = ["usage: annolect COMMAND [options]", "", "Blind human annotation and review of LLM rationales.", ""]
    for path in sorted(COMMANDS.glob("[a-z]*.py")):
        summary = (ast.get_docstring(ast.parse(path.read_bytes())) or "").partition("\n")[0]
        lines.append(f"  {path.stem:<12}{summary}")
    lines.append(f"  {'check':<12}With --deploy, check the settings of a public server.")
    return "\n".join([*lines, "", "Start with `annolect serve --demo`. `annolect COMMAND --help` lists the options."])


def run(argv: list[str]) -> None:
    start_django()
    from django.core.management import execute_from_command_line, get_commands

    if argv[0] != "help" and argv[0] not in get_commands():
        hints = get_close_matches(argv[0], [path.stem for path in COMMANDS.glob("[a-z]*.py")], n=1)
        hint = f"Did you mean `{hints[0]}`?" if hints else "`annolect --help` lists them."
        raise UserError(f"There is no command `{argv[0]}`. {hint}")
    execute_from_command_line(["annolect", *argv])


def plain_line(error: Exception) -> str | None:
    """What went wrong, unless it is a fault of the program, whose traceback should show."""
    from annolect.faults import fault_line

    if line := fault_line(error):
        return line
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    return None


def main() -> None:
    argv = sys.argv[1:]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # users' text, where the terminal or pipe is not UTF-8
    try:
        if argv in ([], ["help"], ["-h"], ["--help"]):
            print(overview())
        elif argv == ["--version"]:
            print(__version__)
        else:
            run(argv)
    except UserError as error:
        sys.exit(harmless(f"annolect: {error}"))
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Point stdout elsewhere so that the final flush stays quiet.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        if line := plain_line(error):
            sys.exit(harmless(f"annolect: {line}"))
        raise
