"""The repository that a run's --revision pins: its Hub dataset, or else its Hub model."""

from collections.abc import Sequence
from pathlib import Path

from healthner.options import OptionValues
from healthner.storage.hub_access import is_unpinned_hub_id, pin_one_revision
from healthner.storage.recipes import is_recipe


def pin_model(specs: Sequence[str], values: OptionValues) -> dict[str, str]:
    """Return the pinned name of the model among `specs` that the revision in `values` applies to, if there is one."""
    revision = None if is_unpinned_hub_id(values.get("dataset_name") or "") else values.get("revision")
    repo_ids = [spec for spec in specs if revision and is_unpinned_hub_id(spec) and not is_recipe(spec)]
    return dict(zip(repo_ids, pin_one_revision(repo_ids, revision), strict=True)) if repo_ids else {}


def pin_run_revision(values: OptionValues) -> OptionValues:
    """Return the options that change if `revision` pins a model. Otherwise, it stays an option of the dataset."""
    members = values.get("members") or []
    members = list(map(str, [members] if isinstance(members, str | Path) else members))
    models = {name: str(values[name]) for name in ("model_name_or_path", "teacher") if values.get(name)}
    if not (pinned := pin_model([*models.values(), *members], values)):
        return {}
    changes: dict[str, object] = {name: pinned[spec] for name, spec in models.items() if spec in pinned}
    return changes | {"members": [pinned.get(spec, spec) for spec in members] or None, "revision": None}
