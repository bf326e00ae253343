from typing import Annotated, Any

from healthner.cli.output import print_space_location
from healthner.hub.metric_space import write_metric_space
from healthner.hub.space import SpaceOptions


def run_metric(**options: Annotated[Any, SpaceOptions]) -> None:
    """Write the strict and overlap scores as a metric for `evaluate.load` that needs no healthner."""
    print_space_location(options.get("space"), write_metric_space(SpaceOptions(**options)))
