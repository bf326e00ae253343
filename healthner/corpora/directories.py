"""The data files of a directory, and the split that each one's path names."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from healthner.errors import SourceNotFoundError
from healthner.formats.registry import get_format_by_suffix
from healthner.storage.manifest import MANIFEST_FILE

# The only split of a file, or of files whose paths name no split.
UNSPLIT = "all"
SPLIT_ALIASES = {
    "train": "train", "training": "train",
    "validation": "validation", "valid": "validation", "val": "validation", "dev": "validation",
    "test": "test",
}  # fmt: skip
# Documentation, manifests, and the files that accompany a brat text.
_METADATA_FILE = re.compile(
    rf"(readme|licen[cs]e)(\.(md|txt|rst))?|dataset_infos?\.json|{re.escape(MANIFEST_FILE)}|.*\.(ann|conf)",
    re.IGNORECASE,
)
_X_ARCHIVE_FILE = re.compile(r"tweets?(-part\d+)?\.js")


@dataclass
class DirectoryListing:
    files_by_split: dict[str, list[Path]]
    # The files that may contain data, but in no supported format.
    skipped_files: list[Path]
    has_one_tweet_per_file: bool

    def is_single_tweet(self, file: Path) -> bool:
        return self.has_one_tweet_per_file and file.suffix == ".txt"


def find_split_name(path: Path) -> str:
    words = re.findall("[a-z]+", str(path).lower())
    return next((SPLIT_ALIASES[word] for word in words if word in SPLIT_ALIASES), UNSPLIT)


def _is_ignored(relative_path: Path) -> bool:
    is_hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in relative_path.parts)
    return is_hidden or bool(_METADATA_FILE.fullmatch(relative_path.name))


def _is_data_file(relative_path: Path) -> bool:
    is_supported = get_format_by_suffix(relative_path) or _X_ARCHIVE_FILE.fullmatch(relative_path.name)
    return bool(is_supported) and not _is_ignored(relative_path)


def is_listed_path(output: Path, directory: Path) -> bool:
    """Return whether `list_directory` would find `output`. With no suffix, that is a directory of data files."""
    path, root = output.parent.resolve() / output.name, directory.resolve()
    return path.is_relative_to(root) and _is_data_file((path if path.suffix else path / "1.txt").relative_to(root))


def list_directory(directory: Path) -> DirectoryListing:
    all_files = [file for file in sorted(directory.rglob("*")) if file.is_file()]
    files_by_split, skipped_files = defaultdict(list), []
    for file in all_files:
        relative_path = file.relative_to(directory)
        # The report of a generation run is the one JSON file with that name that healthner writes.
        is_own_report = file.name == "report.json" and file.with_name(MANIFEST_FILE).exists()
        if _is_data_file(relative_path) and not is_own_report:
            files_by_split[find_split_name(relative_path)].append(file)
        elif not _is_ignored(relative_path):
            skipped_files.append(file)
    if not files_by_split:
        example = f", only such as {skipped_files[0].name}" if skipped_files else ""
        raise SourceNotFoundError(f"{directory} contains no data files{example}.\nSee docs/formats.md for the formats.")
    # Next to brat annotations, or named by tweet id, a .txt file is one tweet and not one tweet per line.
    text_stems = [file.stem for files in files_by_split.values() for file in files if file.suffix == ".txt"]
    is_named_by_id = len(text_stems) > 1 and all(len(stem) > 9 and stem.isdigit() for stem in text_stems)
    has_annotations = any(file.suffix == ".ann" for file in all_files)
    return DirectoryListing(dict(files_by_split), skipped_files, is_named_by_id or has_annotations)
