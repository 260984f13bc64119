"""An output is built in a folder beside it and moved into place whole, so a file under its name is always finished."""

import filecmp
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hilum.errors import HilumError
from hilum.io.write.base import Format


def through_link(path: Path) -> Path:
    """An output that is a link is the file that it points to, and its companions lie beside that."""
    return path.resolve() if path.is_symlink() else path


class Staging:
    """The folder `OUT.partial`: the spool while reports come in, and then the finished files."""

    def __init__(self, path: Path, form: Format) -> None:
        self.path = path = through_link(path)
        self.form = form
        self.folder = path.with_name(f"{path.name}.partial")
        self.spool = self.folder / ".spool"
        self.built = self.folder / ".built"
        self.targets = [*form.companions(path), path]

    def existing(self) -> list[Path]:
        """The files that publishing would replace, the output itself first."""
        found = [target for target in reversed(self.targets) if target.exists()]
        for target in found:
            if not target.is_file():
                raise HilumError(f"The output {target} is not an ordinary file. Choose another name.")
        return found

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Make the folder, and keep other runs out of it."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise HilumError(f"Cannot write {self.path}: {error.strerror}.") from error
        with ExitStack() as stack:
            if sys.platform != "win32":
                import fcntl

                stack.callback(os.close, folder := os.open(self.folder, os.O_RDONLY))
                try:
                    fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except OSError as error:  # Some network file systems have no locks, and are used without.
                    if isinstance(error, BlockingIOError):
                        raise HilumError(f"Another run is writing {self.path}. Wait for it, or stop it.") from None
            yield

    def build(self) -> None:
        """Turn the spool into the output's files, still inside the folder."""
        if self.form.streams and not self.spool.exists():
            return  # It has become the output already.
        shutil.rmtree(self.built, ignore_errors=True)
        self.built.mkdir()
        self.form.finish(self.spool, self.built / self.path.name)
        for file in self.files():
            with file.open("ab") as opened:
                os.fsync(opened.fileno())

    def files(self) -> list[Path]:
        """The built files that are not yet published, the output itself last."""
        return [file for target in self.targets if (file := self.built / target.name).exists()]

    def matches_existing(self) -> bool:
        """Whether the built files are, byte for byte, those that are already in place."""
        built = self.files()
        return {file.name for file in built} == {file.name for file in self.existing()} and all(
            filecmp.cmp(file, self.path.with_name(file.name), shallow=False) for file in built
        )

    def clear_the_way(self) -> None:
        """Remove an older output's files, which must not be mixed with the new ones, but keep their permissions."""
        for old in self.existing():
            if (new := self.built / old.name).exists():
                shutil.copymode(old, new)
            if len(self.targets) > 1:
                old.unlink()

    def publish(self) -> None:
        for file in self.files():
            file.replace(self.path.with_name(file.name))

    def remove(self) -> None:
        """Delete what this class put in the folder, and then the folder unless it holds something else."""
        shutil.rmtree(self.built, ignore_errors=True)
        self.spool.unlink(missing_ok=True)
        if not any(self.folder.iterdir()):
            self.folder.rmdir()
