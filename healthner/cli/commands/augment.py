from typing import Annotated, Any

from healthner.augmentation.context import Statistic
from healthner.augmentation.dry_run import StageEstimate
from healthner.augmentation.options import GenerationOptions
from healthner.augmentation.pipeline import generate_instances
from healthner.cli.output import format_table, print_status


def run_augment(recipe: str | None, **options: Annotated[Any, GenerationOptions]) -> None:
    """Generate training tweets: with an LLM (eka, da), by mention replacement (swap), or from real ones (label)."""
    result = generate_instances(recipe, **options)
    if not (report := result.report):
        _print_estimates(result.estimates)
        return
    rejections = [(str(reason), count) for reason, count in report.rejections.items()]
    print(format_table(["", "tweets"], [("accepted", report.accepted_count), *rejections]))
    for statistic in (Statistic.MASKED_INSTANCE, Statistic.UNCONFIRMED_INSTANCE):
        if count := report.statistics[statistic]:
            print_status(f"{count} {statistic}, which a published dataset leaves out.")
    if report.accepted_count < report.target_count or report.reached_max_requests:
        reason = "--max_requests was reached" if report.reached_max_requests else "no further ones were usable"
        print_status(f"{report.accepted_count} of {report.target_count} instances: {reason}.")
    print_status(f"Train with --augmented_file {result.instances_path}")


def _print_estimates(estimates: list[StageEstimate]) -> None:
    for estimate in estimates:
        messages = (f"[{message['role']}] {message['content']}" for message in estimate.example_prompt)
        print(f"--- {estimate.stage} ---", *messages, "", sep="\n")
    costs = {row.stage: (row.request_count, row.prompt_tokens, row.max_completion_tokens) for row in estimates}
    totals = [sum(cost[column] for cost in costs.values()) for column in range(3)]
    rows = [(stage, *cost) for stage, cost in costs.items()]
    print(format_table(["estimate", "requests", "prompt tokens", "reply tokens, at most"], [*rows, ("total", *totals)]))
    print("Each rejected tweet costs one more request.")
