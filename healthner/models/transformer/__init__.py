"""The system `transformer`: an encoder and a linear classifier that tags every subword."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from healthner.models.options import TransformerOptions
from healthner.models.transformer.predictor import TransformerPredictor
from healthner.records import SCHEDULE, Record

if TYPE_CHECKING:
    from healthner.models.transformer.learner import TransformerLearner

load_predictor = TransformerPredictor


def create_learner(system: str, options: TransformerOptions, records: Sequence[Record]) -> "TransformerLearner":
    # Imported here, since an exported model runs without torch.
    from healthner.models.transformer.few_shot import FewShotLearner
    from healthner.models.transformer.learner import TransformerLearner
    from healthner.models.transformer.parent import locate_parent
    from healthner.models.transformer.student import StudentLearner

    if options.teacher:
        return StudentLearner(options, records)
    is_few_shot = any(record.meta.get(SCHEDULE) == "few-shot" for record in records) and not locate_parent(options)
    return (FewShotLearner if is_few_shot else TransformerLearner)(options, records)
