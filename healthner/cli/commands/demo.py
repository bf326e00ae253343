from typing import Annotated, Any

from healthner.cli.flags import ModelArgument, RevisionFlag
from healthner.cli.output import print_space_location
from healthner.errors import InvalidOptionError
from healthner.hub.demo import serve_demo
from healthner.hub.model_space import write_model_space
from healthner.hub.space import SpaceOptions
from healthner.storage.hub_access import pin_revision
from healthner.storage.space_manifest import SpaceSdk


def run_demo(
    model: ModelArgument,
    *,
    revision: RevisionFlag = None,
    port: Annotated[int | None, "the port (default: the first free one from 7860)"] = None,
    space_sdk: Annotated[SpaceSdk | None, "the kind of Space (default: static, which runs in the browser)"] = None,
    **options: Annotated[Any, SpaceOptions],
) -> None:
    """Serve a page on the loopback interface that highlights the mentions in typed tweets, or write it as a Space."""
    model = pin_revision(model, revision)
    if not options and not space_sdk:
        serve_demo(model, "127.0.0.1", port)
    elif port:
        raise InvalidOptionError("A Space is written, and not served.\nRemove --port.", "port")
    else:
        space_id = write_model_space(model, space_sdk or "static", SpaceOptions(**options))
        print_space_location(options["space"], space_id)
