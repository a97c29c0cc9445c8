"""The scorers that ``test --scorer all`` compares."""

from torch import nn

from ..console import say
from ..errors import UserError
from ..models.detectors import ScoredDetector
from ..scorers import SCORERS, Scorer, SumScorer, Verifier, suitable_scorers


def other_scorers(model: ScoredDetector, encoder: str | None) -> list[Scorer]:
    """Return every scorer that suits the detector, besides the model's own. A sum shares its parts' work."""
    scorers = suitable_scorers(model.detector, len(model.classes))
    if unsuitable := [name for name in SCORERS.module_dict if name not in scorers]:
        say(f'These scorers need what this detector lacks, and are left out: {", ".join(unsuitable)}.')
    scorers[model.scorer.name] = model.scorer
    for name, scorer in list(scorers.items()):
        if scorer is model.scorer or isinstance(scorer, SumScorer):
            continue
        if encoder and isinstance(scorer, Verifier):
            scorer.config['encoder'] = encoder
        try:
            scorer.prepare()
        except UserError as error:
            say(f'The scorer {name} is left out. {error}')
            del scorers[name]
    total = scorers.get('sum')
    if isinstance(total, SumScorer) and total is not model.scorer:
        parts = [scorers.get(part.name) for part in total.leaves()]
        total.parts = nn.ModuleList(filter(None, parts))
        if None in parts:
            del scorers['sum']
    return [scorer.to(model.device) for scorer in scorers.values() if scorer is not model.scorer]
