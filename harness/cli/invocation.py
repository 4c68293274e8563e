"""The command that was typed, as a record may hold it."""

from pathlib import Path

from typer import Context


def arguments_of(context: Context) -> list[str]:
    """An absolute path becomes relative if it is in the current folder, and else its last part."""
    arguments = []
    for argument in context.obj:
        option, equals, value = argument.partition("=") if argument.startswith("--") else ("", "", argument)
        if (path := Path(value)).is_absolute():
            value = str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else path.name
        arguments.append(option + equals + value)
    return arguments
