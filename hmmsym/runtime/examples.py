"""The example files that come with the package."""

from pathlib import Path

from hmmsym.runtime.errors import InputError

FOLDER = Path(__file__).parent.parent / "examples"


def paths() -> dict[str, Path]:
    """The file of each example, by its name without the suffix, in alphabetical order."""
    return dict(sorted((path.stem, path) for path in FOLDER.glob("*.toml")))


def copy_to(folder: Path) -> list[Path]:
    """Write the examples into a folder, and return the files there that hold something else.

    Those are left as they are.
    """
    others = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for source in paths().values():
            target, content = folder / source.name, source.read_bytes()
            try:
                with target.open("xb") as file:
                    file.write(content)
            except FileExistsError:
                if not target.is_file() or target.read_bytes() != content:
                    others.append(target)
    except OSError as error:
        raise InputError(f"{error.filename or folder}: cannot write: {error.strerror}") from None
    return others
