"""Pushes of an allow-list of files, to a repository that is private by default."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from healthner.errors import HubError, PrivacyError, SourceNotFoundError
from healthner.formats.input_file import read_text
from healthner.hub.cards import CARD_FILE, update_card_repo_id
from healthner.hub.endpoint import get_remote_name, list_endpoint_paths
from healthner.hub.remote_state import HISTORY_KEY, RemoteState, fetch_remote_state
from healthner.models.exports import collect_export_files
from healthner.storage.atomic import read_json
from healthner.storage.dataset_manifest import DatasetManifest
from healthner.storage.locations import is_contained_path
from healthner.storage.manifest import MANIFEST_FILE
from healthner.storage.model_manifest import ModelManifest
from healthner.storage.space_manifest import SpaceManifest

logger = logging.getLogger(__name__)


@dataclass(kw_only=True)
class PushOptions:
    help_heading = "the Hub"

    public: Annotated[bool, "allow a public repository"] = False
    publish_text: Annotated[bool, "allow users' text in a public repository"] = False
    hub_token: Annotated[str | None, "the access token (default: that of `hf auth login`, or HF_TOKEN)"] = None


class Repository:
    """The constructor checks the token, the card and the visibility, so call it before any long computation."""

    def __init__(
        self,
        repo_id: str,
        repo_type: str,
        contains_text: bool,
        card: str | None,
        options: PushOptions,
        space_sdk: str | None = None,
    ) -> None:
        from huggingface_hub import HfApi, get_token

        self.repo_id, self._repo_type, self._contains_text, self._options = repo_id, repo_type, contains_text, options
        self._check_public_access(is_public=options.public, history_contains_text=False)
        if not (token := options.hub_token or get_token()):
            raise HubError("Pushing needs a Hugging Face token.\nRun `hf auth login`, or set HF_TOKEN.")
        self._api = HfApi(token=token)
        try:
            if card:
                self._validate_card(card, token)
            url = self._api.create_repo(
                repo_id, repo_type=repo_type, private=not options.public, exist_ok=True, space_sdk=space_sdk
            )
            self.repo_id = url.repo_id
            # With `exist_ok`, create_repo also succeeds for a repository that the token can only read.
            self._api.auth_check(self.repo_id, repo_type=repo_type, write=True)
            self._check_remote_state()
        except get_hub_exceptions() as error:
            raise HubError(
                f"The Hub rejected {repo_id}, or is unreachable: {get_error_reason(error)}\n"
                "Check the name, and that your token has write access (`hf auth login`)."
            ) from None

    def _validate_card(self, card: str, token: str) -> None:
        """Send the request that a commit sends. `RepoCard.validate` would omit the token."""
        from huggingface_hub.utils import build_hf_headers, get_session, hf_raise_for_status

        url, headers = f"{self._api.endpoint}/api/validate-yaml", build_hf_headers(token=token)
        response = get_session().post(url, json={"content": card, "repoType": self._repo_type}, headers=headers)
        if response.status_code == 400:
            reason = (
                "; ".join(str(error.get("message")) for error in response.json().get("errors", ())) or response.text
            )
            hint = "Correct --license or --language, or the metadata in README.md. Licence ids are lower case."
            raise HubError(f"The Hub rejects the card's metadata: {reason}\n{hint}")
        hf_raise_for_status(response)

    def _check_remote_state(self) -> RemoteState:
        # create_repo ignores `private=True` for an existing repository.
        is_public = not self._api.repo_info(self.repo_id, repo_type=self._repo_type).private
        state = fetch_remote_state(self._api, self.repo_id, self._repo_type)
        self._check_public_access(is_public or self._options.public, state.history_contains_text)
        return state

    def _check_public_access(self, is_public: bool, history_contains_text: bool) -> None:
        if is_public and not self._options.public:
            raise PrivacyError(f"{self.repo_id} is public.\nPass --public, or choose a private repository.", "public")
        if is_public and (self._contains_text or history_contains_text) and not self._options.publish_text:
            holder = f"This {self._repo_type}" if self._contains_text else "An earlier commit"
            raise PrivacyError(
                f"{holder} contains text from users' tweets, and {self.repo_id} would be public.\n"
                "Push to a private or a new repository, or pass --publish_text if you may publish that text.",
                "publish_text",
            )

    def upload(self, directory: Path, message: str) -> None:
        """Push in one commit, so that the repository never has a partial upload, or files of two models."""
        from huggingface_hub import CommitOperationAdd, CommitOperationDelete

        files: dict[str, Path | bytes] = dict(_list_files_to_push(directory, self.repo_id))
        try:
            state = self._check_remote_state()
            if state.history_contains_text and not self._contains_text:
                files[MANIFEST_FILE] = json.dumps(read_json(directory / MANIFEST_FILE) | {HISTORY_KEY: True}).encode()
            operations: list[Any] = [CommitOperationAdd(name, content) for name, content in files.items()]
            operations += map(CommitOperationDelete, state.list_stale_names(files))
            self._api.create_commit(self.repo_id, operations, commit_message=message, repo_type=self._repo_type)
        except get_hub_exceptions() as error:
            flags = " --public" * self._options.public + " --publish_text" * self._options.publish_text
            raise HubError(
                f"The upload to {self.repo_id} failed: {get_error_reason(error)}\n"
                f"Nothing is lost. Retry with `healthner push {directory} {self.repo_id}{flags}`."
            ) from None
        logger.info("Pushed to %s: %s", self.repo_id, message)


def push_directory(directory: Path, repo_id: str, options: PushOptions) -> str:
    """Push a trained model, a built dataset or a Space, and return the repository's full id."""
    manifest, card_path = _read_pushable_manifest(directory), directory / CARD_FILE
    card = read_text(card_path) if card_path.exists() else None
    repository = Repository(
        repo_id, manifest.kind, manifest.contains_text, card, options, getattr(manifest, "sdk", None)
    )
    update_card_repo_id(directory, repository.repo_id)
    repository.upload(directory, f"Add the {manifest.kind}")
    return repository.repo_id


def _read_pushable_manifest(directory: Path) -> ModelManifest | DatasetManifest | SpaceManifest:
    if not (
        manifest := ModelManifest.read(directory) or DatasetManifest.read(directory) or SpaceManifest.read(directory)
    ):
        raise SourceNotFoundError(
            f"{directory} is not a model, a dataset or a Space that healthner wrote.\nPass such a directory."
        )
    return manifest


def _list_files_to_push(directory: Path, repo_id: str) -> dict[str, Path]:
    """Return the local files by their path in the repository."""
    manifest = _read_pushable_manifest(directory)
    names = [MANIFEST_FILE, *manifest.files, *(file.name for file in directory.glob(CARD_FILE))]
    names += list_endpoint_paths(directory, manifest) if isinstance(manifest, ModelManifest) else []
    files = {get_remote_name(name): directory / name for name in sorted(filter(is_contained_path, names))}
    if isinstance(manifest, ModelManifest) and manifest.run.checkpoint_step is None:
        files |= collect_export_files(directory, manifest)
    if isinstance(manifest, SpaceManifest) and manifest.metric_script in files:
        files[f"{repo_id.rpartition('/')[2]}.py"] = files.pop(manifest.metric_script)
    return files


def get_hub_exceptions() -> tuple[Any, ...]:
    from huggingface_hub.utils import httpx

    return OSError, ValueError, RuntimeError, httpx.HTTPError


def get_error_reason(error: BaseException) -> str:
    """The client puts the reasons for rejecting a card on the lines after the first."""
    return " ".join(str(getattr(error, "server_message", None) or error).split()) or type(error).__name__
