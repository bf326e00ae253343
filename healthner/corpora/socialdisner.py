"""SocialDisNER: Spanish tweets with disease mentions."""

from pathlib import Path

from healthner.corpora.builder import DatasetBuild, to_tables
from healthner.corpora.dataset_infos import SOCIALDISNER_INFO
from healthner.corpora.download import download_file, fetch_zenodo_checksum, get_cached_path
from healthner.corpora.sources import open_socialdisner_archive, open_source
from healthner.formats.options import ValidationPolicy
from healthner.formats.reader import RecordReader
from healthner.formats.socialdisner import UNLABELLED_SPLIT
from healthner.storage.locations import is_url

# This version has no test tweets.
URL = "https://zenodo.org/records/6773099/files/socialdisner.zip"
_DOWNLOAD_HINT = "Download SocialDisNER_Data.zip from https://doi.org/10.5281/zenodo.6359365, and pass it as --source."


def load_socialdisner(source: str | None) -> DatasetBuild:
    """`source` is the organisers' zip file, a directory of its files, or a URL. The default is URL."""
    if not source:
        # A cached copy matched the checksum when it was downloaded, so a later build needs no network.
        checksum = None if get_cached_path(URL).exists() else fetch_zenodo_checksum(URL, _DOWNLOAD_HINT)
        source = str(download_file(URL, _DOWNLOAD_HINT, checksum))
    elif is_url(source):
        source = str(download_file(source, _DOWNLOAD_HINT))
    archive = open_socialdisner_archive(Path(source)) if Path(source).exists() else open_source(source)
    reader = RecordReader(policy=ValidationPolicy(require_unique_ids=True))
    splits = {split: list(archive.read(reader, split)) for split in sorted(archive.splits)}
    unlabelled = splits.pop(UNLABELLED_SPLIT, [])
    return DatasetBuild(
        info=SOCIALDISNER_INFO,
        description="Spanish tweets with their mentions of diseases (`ENFERMEDAD`).",
        selection_split=None,
        configs={"default": to_tables(splits), "unlabelled": to_tables({"test": unlabelled})},
        diagnostics=reader.diagnostics,
    )
