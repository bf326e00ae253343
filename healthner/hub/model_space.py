"""The Space of a model, and the link to it in the model's card."""

import logging
from pathlib import Path

from healthner.errors import InvalidOptionError
from healthner.hub.cards import CARD_FILE, add_space_link, render_template
from healthner.hub.gradio_space import write_gradio_files
from healthner.hub.repository import PushOptions, get_error_reason, get_hub_exceptions
from healthner.hub.space import SpaceOptions, push_space, stage_space
from healthner.hub.static_space import write_static_files
from healthner.models.loading import locate_model
from healthner.storage.atomic import write_text
from healthner.storage.hub_access import split_revision
from healthner.storage.locations import is_hub_id
from healthner.storage.manifest import MANIFEST_FILE
from healthner.storage.space_manifest import SpaceSdk

logger = logging.getLogger(__name__)

_GRADIO_VERSION = "6.34.0"


def write_model_space(model: str, sdk: SpaceSdk, options: SpaceOptions) -> str | None:
    """Return the Space's id, if it was pushed."""
    if not options.space:
        raise InvalidOptionError("The flags for a Space need its directory.\nPass --space.", "space")
    model_id = split_revision(model)[0] if is_hub_id(model) else None
    name = model_id or Path(model).resolve().name
    with stage_space(options.space, sdk, options.overwrite) as directory:
        if sdk == "static":
            write_static_files(locate_model(model), name, directory)
        else:
            write_gradio_files(model, directory)
        card = render_template("space.md", sdk=sdk, name=name, model_id=model_id, gradio=_GRADIO_VERSION)
        write_text(directory / CARD_FILE, card)
    if space_id := push_space(options.space, options):
        if model_id:
            _link_hub_card(model_id, space_id, options)
        else:
            _link_local_card(Path(model).expanduser(), space_id)
    return space_id


def _link_local_card(directory: Path, space_id: str) -> None:
    if (directory / MANIFEST_FILE).exists() and (path := directory / CARD_FILE).exists():
        write_text(path, add_space_link(path.read_text(encoding="utf-8"), space_id))
        logger.info("%s now links to the Space. `healthner push` uploads it.", path)


def _link_hub_card(model_id: str, space_id: str, options: PushOptions) -> None:
    """Only a card that healthner wrote is edited. The Hub also lists the Space on any model's page."""
    from huggingface_hub import HfApi

    api = HfApi(token=options.hub_token)
    try:
        info = api.model_info(model_id)
        if not {MANIFEST_FILE, CARD_FILE} <= {sibling.rfilename for sibling in info.siblings or ()}:
            return
        if not info.private and not options.public:
            logger.warning("%s is public and the Space is private, so its card gets no link.", model_id)
            return
        card = Path(api.hf_hub_download(model_id, CARD_FILE, revision=info.sha)).read_text(encoding="utf-8")
        content = add_space_link(card, space_id).encode()
        api.upload_file(
            path_or_fileobj=content, path_in_repo=CARD_FILE, repo_id=model_id, commit_message="Link to the Space"
        )
    except get_hub_exceptions() as error:
        logger.warning("The Space is pushed, but the card of %s got no link: %s", model_id, get_error_reason(error))
