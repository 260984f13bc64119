"""Opening a transformers checkpoint, by folder or by Hugging Face name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hilum.errors import HilumError
from hilum.nn.directory import HUB_NAME


@contextmanager
def pretrained(checkpoint: str) -> Iterator[dict[str, Any]]:
    """The arguments of `from_pretrained`. A folder opens no connection, and a failure names the checkpoint."""
    import transformers

    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    path = Path(checkpoint).expanduser()
    is_local = path.is_dir()
    if not is_local and not HUB_NAME.fullmatch(checkpoint):
        raise HilumError(f"There is no checkpoint folder {checkpoint}.")
    try:
        yield {"pretrained_model_name_or_path": str(path) if is_local else checkpoint, "local_files_only": is_local}
    except Exception as error:  # transformers lets through the errors of the hub, safetensors and tokenizers.
        cause = str(error).strip().partition("\n")[0]
        raise HilumError(
            f"The checkpoint {checkpoint} cannot be had: {cause} "
            "Name another, or a local copy, with --checkpoint NAME_OR_FOLDER."
        ) from None
