"""The Trainer's checkpoints that a run can resume from."""

from collections.abc import Collection
from pathlib import Path

from healthner.errors import InvalidDataError, InvalidOptionError, ResumeMismatchError
from healthner.models.external.source import CONFIG_FILE, OWN_TAGS_KEY
from healthner.storage.atomic import read_json
from healthner.storage.fingerprints import Fingerprint, find_changed_keys

# The run's fingerprint, next to its checkpoints.
FINGERPRINT_FILE = "run.json"


def _is_complete(checkpoint: Path) -> bool:
    """The Trainer writes trainer_state.json last."""
    try:
        read_json(checkpoint / "trainer_state.json")
    except (OSError, InvalidDataError):
        return False
    return True


def find_last_checkpoint(directory: Path) -> str | None:
    checkpoints = sorted(directory.glob("checkpoint-*"), key=lambda path: -int(path.name.rpartition("-")[2]))
    return next(map(str, filter(_is_complete, checkpoints)), None)


def check_named_checkpoint(checkpoint: Path, fingerprint: Fingerprint, fixed_keys: Collection[str]) -> None:
    """Check that a run with `fingerprint` can continue `checkpoint`. It must agree with that run in `fixed_keys`."""
    if not _is_complete(checkpoint):
        message = (
            f"{checkpoint} is not a complete checkpoint.\nPass a directory such as OUT/checkpoints/checkpoint-500."
        )
        raise InvalidOptionError(message, "resume_from_checkpoint")
    if (checkpoint / CONFIG_FILE).exists() and OWN_TAGS_KEY not in read_json(checkpoint / CONFIG_FILE):
        message = f"{checkpoint} is another program's checkpoint, with other tags.\nPass it as --model_name_or_path."
        raise InvalidOptionError(message, "resume_from_checkpoint")
    saved = read_json(path) if (path := checkpoint.parent / FINGERPRINT_FILE).exists() else fingerprint
    if changed_keys := [key for key in find_changed_keys(saved, fingerprint) if key in fixed_keys]:
        raise ResumeMismatchError(
            f"The run that saved {checkpoint} differs in: {', '.join(changed_keys)}.\nPass that run's values.",
            changed_keys,
        )
