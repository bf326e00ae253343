"""The method `swap`: each mention of a gold tweet is replaced with another of its label. It needs no LLM."""

from itertools import cycle, islice

from healthner.augmentation.context import Draft, EntitiesByLabel, GenerationContext, flatten_entities
from healthner.augmentation.llm.parser import Rejection
from healthner.augmentation.safety_filter import screen_texts
from healthner.records import collect_mentions
from healthner.text.perturbation import MentionReplacer

_MAX_ATTEMPTS_PER_INSTANCE = 20


def generate_replacement_instances(context: GenerationContext, entities: EntitiesByLabel) -> list[Draft]:
    target_count, rng = context.options.num_instances, context.create_rng("swap")
    replacer = MentionReplacer(collect_mentions(context.gold) + flatten_entities(entities))
    sources = [record for record in context.gold if record.spans]
    rng.shuffle(sources)
    seen_texts = {record.text_or_empty for record in context.gold}
    instances: list[Draft] = []
    for index, source in enumerate(islice(cycle(sources), _MAX_ATTEMPTS_PER_INSTANCE * target_count)):
        if len(instances) == target_count:
            break
        record = replacer.replace(source, 1.0, rng)
        if record.text_or_empty in seen_texts:
            context.rejections[Rejection.DUPLICATE] += 1
            continue
        seen_texts.add(record.text_or_empty)
        if not all(screen_texts(context, [record.text_or_empty])):
            continue
        provenance = {"entity": record.get_mention(record.spans[0]), "demonstration_id": source.id}
        instances.append(
            Draft(context.create_instance(index, record.text_or_empty, record.spans, provenance), is_exact=True)
        )
    return instances
