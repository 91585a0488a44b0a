"""The mixed model that follows from a design, with participants and items crossed, and its test of a contrast.

A factor's slope is written as a grouping, as in (1 | item:method): each item has an effect of its own under each
method. That is one variance a term, so the fit is fast and seldom singular.
"""

from collections.abc import Sequence
from dataclasses import replace

import glmm
import numpy as np
from scipy.special import fdtrc

from analysis.columns import Labels, combined
from analysis.stats.estimates import Estimate, FTest
from analysis.stats.factorial import Observations, terms_of
from analysis.stats.formula import Formula, RandomTerm, identifier
from analysis.stats.mixed import Family, MixedModel, fit_formula

# With fewer, the model errs too often (benchmarks/calibration.py), and min F' gives the verdict.
FEWEST_ITEMS = 6
FEWEST_PARTICIPANTS = 10
MAX_CELLS = 16
MAX_CROSSED_LEVELS = 600  # The time of a fit grows with the cube of the smaller of the two crossed sides.
NO_VARIANCE = 1e-4  # lme4's threshold for a singular fit, relative to the residual


def design_formula(observations: Observations, response: str, term: Sequence[str] = ()) -> Formula:
    """The full factorial, with a slope wherever a factor varies within a unit and has repeated answers to show it.

    `term` is the effect to be tested, whose slopes come first where not all can be had: participants get one slope
    term, because a second makes the fit a hundred times slower.
    """
    varied = [name for name, labels in observations.factors.items() if len(labels.names) > 1]
    by_participant, by_item = observations.within(observations.participant), observations.within(observations.item)
    item_terms = list(terms_of(by_item))
    if len(by_item) > 2:
        tested = [name for name in by_item if name in term]
        item_terms = list(terms_of(tested)) if 0 < len(tested) <= 2 else [*zip(by_item), tuple(by_item)]
    slopes = {
        "participant": [tuple(name for name in by_participant if name in term) or tuple(by_participant)],
        "item": item_terms,
    }
    random = []
    for unit, terms in slopes.items():
        for names in dict.fromkeys([(), *terms]):
            codes = combined([getattr(observations, unit), *(observations.factors[name].codes for name in names)])
            if 2 <= codes.max() + 1 <= 0.8 * len(codes):
                random.append(RandomTerm((unit, *map(identifier, names))))
    return Formula(response, ("*".join(map(identifier, varied)) or "1",), tuple(random))


def fit_design(observations: Observations, formula: Formula, family: Family = "gaussian") -> MixedModel:
    """A variance that comes to zero is dropped. That changes no estimate, and the model is then not singular."""
    variables: dict[str, Labels | np.ndarray] = {
        **{identifier(name): labels for name, labels in observations.factors.items()},
        **{unit: Labels.of_codes(getattr(observations, unit)) for unit in ("participant", "item")},
        formula.response: observations.value,
    }
    if _crossed_levels(observations, formula) > MAX_CROSSED_LEVELS:
        problem = "there are too many participants and items to fit it with every report"
        return MixedModel(str(formula), family, len(observations.value), problem)
    model, dropped = fit_formula(variables, formula, family), []
    while model.singular:
        floor = NO_VARIANCE * model.standard_deviations.get("residual", 1)
        kept = tuple(term for term in formula.random if model.standard_deviations[str(term)] > floor)
        if not kept:
            model = replace(model, problem="all of the model's variances came to zero")
        if len(kept) in (0, len(formula.random)):
            break
        dropped += [str(term) for term in formula.random if term not in kept]
        formula = replace(formula, random=kept)
        model = fit_formula(variables, formula, family)
    return replace(model, dropped=tuple(dropped))


def why_no_model(observations: Observations) -> str | None:
    """Why the design is outside those on which the model's verdict has been calibrated."""
    if observations.cell.max() >= MAX_CELLS:
        return f"there are more than {MAX_CELLS} conditions"
    first = np.unique(combined([observations.cell, observations.item]), return_index=True)[1]
    if np.bincount(observations.cell[first]).min() < FEWEST_ITEMS:
        return f"a condition has fewer than {FEWEST_ITEMS} items"
    if observations.participant.max() + 1 < FEWEST_PARTICIPANTS:
        return f"there are fewer than {FEWEST_PARTICIPANTS} participants"
    if combined([observations.participant, observations.item]).max() + 1 < 0.9 * len(observations.value):
        return "participants answered an item more than once"
    return None


def model_estimate(model: MixedModel, observations: Observations, weights: np.ndarray, df: float) -> Estimate | None:
    """One contrast of the cells. `df` caps Satterthwaite's, which leaps when the items' slope is dropped."""
    contrast = _on_coefficients(observations, weights)
    if not (test := _test(model, contrast, df)):
        return None
    (row,) = contrast
    return Estimate(float(row @ model.fit.beta), float(row @ model.fit.vcov @ row), test.df_error)


def model_f_test(model: MixedModel, observations: Observations, weights: np.ndarray, df: float) -> FTest | None:
    return _test(model, _on_coefficients(observations, weights), df)


def _on_coefficients(observations: Observations, weights: np.ndarray) -> np.ndarray:
    cells = {identifier(name): each for name, each in observations.cell_levels.items() if len(each.names) > 1}
    return weights @ glmm.model_matrix(cells, f"~ {' * '.join(cells)}")[0] if cells else weights


def _test(model: MixedModel, contrast: np.ndarray, df: float) -> FTest | None:
    if model.problem or model.fit.aliased.any():
        return None
    table = model.fit.contrast_test(contrast)
    f, df_error = float(table["F value"][0]), float(table["DenDF"][0])
    if not (f >= 0 and df_error > 0):
        return None
    df_error = min(df, df_error)
    return FTest("mixed_model", f, len(contrast), df_error, float(fdtrc(len(contrast), df_error, f)))


def _crossed_levels(observations: Observations, formula: Formula) -> int:
    sizes = {identifier(name): len(labels.names) for name, labels in observations.factors.items()}
    levels = {"participant": 0, "item": 0}
    for term in formula.random:
        unit, *names = term.group
        levels[unit] += (getattr(observations, unit).max() + 1) * int(np.prod([sizes[name] for name in names]))
    return min(levels.values())
