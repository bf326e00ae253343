"""Prompt templates, from prompts.yaml or from the user's file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Any

from healthner.errors import RecipeError
from healthner.storage.recipes import load_recipe

Messages = list[dict[str, str]]
_ROLES = ("system", "user", "assistant")


class PromptTemplates:
    def __init__(self, override_file: Path | None, **shared_variables: str) -> None:
        self._templates = dict(load_recipe(Path(__file__).with_suffix(".yaml")))
        self._override_file, self._shared_variables = override_file, shared_variables
        overrides = load_recipe(override_file) if override_file else {}
        self.overridden_names = set(overrides)
        if unknown_names := overrides.keys() - self._templates.keys():
            hint = f"Choose from: {', '.join(self._templates)}."
            raise RecipeError(f"{override_file}: there is no prompt {min(unknown_names)!r}.\n{hint}")
        self._templates |= {
            name: [{"user": text}] if isinstance(text, str) else text for name, text in overrides.items()
        }

    def render(self, name: str, shots: Sequence[Mapping[str, str]] = (), **variables: object) -> Messages:
        """The messages under the template's `each` key are repeated with the variables of each of `shots`."""
        variables = {**self._shared_variables, **variables}
        try:
            return _render_messages(self._templates[name], shots, variables)
        except (KeyError, ValueError, TypeError, AttributeError) as error:
            names = ", ".join(f"${key}" for key in variables)
            raise RecipeError(
                f"{self._override_file}: the prompt {name!r} cannot be rendered ({error!r}).\nWrite a string, or a "
                f"list of `ROLE: text`. Its variables are {names}; $$ is a dollar sign."
            ) from None


def _render_messages(template: Any, shots: Sequence[Mapping[str, str]], variables: Mapping[str, object]) -> Messages:
    messages = []
    for ((role, content),) in (entry.items() for entry in template):
        if role == "each":
            messages += [message for shot in shots for message in _render_messages(content, (), {**variables, **shot})]
        elif role in _ROLES:
            messages.append({"role": role, "content": Template(content).substitute(variables)})
        else:
            raise KeyError(role)
    return messages
