"""What earlier pushes left in a repository: files to delete, and users' text in its history."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from healthner.hub.endpoint import is_remote_endpoint_file
from healthner.models.registry import TEXT_FILES
from healthner.records import Row
from healthner.storage.export_manifest import list_export_paths
from healthner.storage.manifest import MANIFEST_FILE

# A key of the pushed manifest. Deleting a file does not remove it from the repository's history.
HISTORY_KEY = "history_holds_text"


@dataclass
class RemoteState:
    # The files that healthner pushed. Any other is the user's, and is never deleted.
    pushed_names: list[str]
    history_contains_text: bool

    def list_stale_names(self, new_names: Collection[str]) -> list[str]:
        return [name for name in self.pushed_names if name not in new_names]


def _fetch_manifest(api: Any, repo_id: str, repo_type: str) -> Row:
    """Bypass the Hub cache, which would answer with an earlier manifest if the request failed."""
    from huggingface_hub.utils import build_hf_headers, get_session, hf_raise_for_status

    url = f"{api.endpoint}/{'' if repo_type == 'model' else f'{repo_type}s/'}{repo_id}/resolve/main/{MANIFEST_FILE}"
    hf_raise_for_status(
        response := get_session().get(url, headers=build_hf_headers(token=api.token), follow_redirects=True)
    )
    return dict(response.json())


def fetch_remote_state(api: Any, repo_id: str, repo_type: str) -> RemoteState:
    names = api.list_repo_files(repo_id, repo_type=repo_type)
    manifest = _fetch_manifest(api, repo_id, repo_type) if MANIFEST_FILE in names else {}
    listed_names = {*manifest.get("files", ()), *list_export_paths(manifest.get("files", ())), *TEXT_FILES}
    pushed_names = [
        name
        for name in names
        if name in listed_names
        or (manifest.get("library") and is_remote_endpoint_file(name, manifest.get("repair", ())))
    ]
    # A text file that the manifest does not list is left from an earlier model.
    has_text_file = any(name in TEXT_FILES and name not in manifest.get("files", ()) for name in names)
    return RemoteState(pushed_names, bool(has_text_file or manifest.get("holds_text") or manifest.get(HISTORY_KEY)))
