"""Rendering of the packaged HTML templates, with every value escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined


def render_page(package: str, template_name: str, **values: object) -> str:
    environment = Environment(loader=PackageLoader(package, "."), autoescape=True, undefined=StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(template_name).render(values)
