"""The paragraph on statistics for a paper's methods section."""

from collections.abc import Iterable
from importlib.metadata import version

from analysis.results import Contrast, Effect, Results
from analysis.stats.pairing import FEW_ITEMS, FEW_PARTICIPANTS


def describe_analysis(results: Results) -> str:
    contrasts = [contrast for analysis in results.analyses for contrast in analysis.contrasts]
    effects = [effect for found in results.measures for effect in found.effects]
    tested: list[Contrast | Effect] = [
        *contrasts,
        *effects,
        *(c for found in results.measures for c in found.contrasts),
    ]
    designs = {contrast.design for contrast in contrasts}
    references = {analysis.reference for analysis in results.analyses if analysis.contrasts}
    family = " or, where it was absent, ".join(
        [f"the comparisons of {name} with each other method" for name in references if name]
        + ["all pairs of methods"] * (None in references)
    )
    one_sided = any(analysis.alternative != "two-sided" for analysis in results.analyses)
    modelled = any(each.mixed_model for each in tested)
    unmodelled = [f"{each.task} on {each.dataset}" for each in results.analyses if _uses_min_f(each.contrasts)]
    unmodelled += [
        f"{each.title} in {each.block}" for each in results.measures if _uses_min_f([*each.effects, *each.contrasts])
    ]
    where = f", where no model could be relied on ({'; '.join(unmodelled)})" * modelled
    sentences = {
        "Each dataset and task was analysed on its own, from participants' means by method.": results.analyses,
        "Each measure was averaged by participant and cell, over the trials that define it.": results.measures,
        "Missing answers were not imputed.": True,
        "Ranks were reversed so that higher is better.": any(analysis.top_rank for analysis in results.analyses),
        "Methods seen by the same participants were compared by paired t-tests and sign-flip permutation tests.": (
            designs - {"between"}
        ),
        "Methods seen by different participants were compared by Welch's t-tests, and by permutation tests that "
        "reassign participants.": "between" in designs,
        f"With fewer than {FEW_PARTICIPANTS} participants, one arm twice the other or no variance, the "
        "permutation test gave the verdict.": any(c.permutation and c.headline == "permutation" for c in contrasts),
        "Permutation tests that could not be exact used 99,999 draws.": any(
            c.permutation and not c.permutation.exact for c in contrasts
        ),
        "Main effects and interactions were tested by an ANOVA of these means that assumes neither equal variances nor "
        "sphericity (the approximate Hotelling test, Type III), and levels were compared by t-tests with Holm's "
        "correction within each factor. No correction was made across measures.": effects,
        "Generalisation to new examples was tested by linear mixed models (REML, Satterthwaite's degrees of freedom; "
        f"glmm {version('glmm')}) with crossed random intercepts for participants and items, and random slopes of the "
        "tested factors wherever these varied within them. A variance estimated at zero was dropped.": modelled,
        f"Generalisation to new examples was tested by Clark's min F', over participants and items{where}.": unmodelled,
        f"With fewer than {FEW_ITEMS} items, a test over items had to agree.": any(each.by_item for each in tested),
        "The test over participants had to agree, and the larger p is reported.": any(e.new_items for e in tested),
        f"Comparisons of methods were {'one-sided where a direction had been declared' if one_sided else 'two-sided'}, "
        f"with Holm's correction over {family}.": contrasts,
        "The declared hypotheses were tested in their declared directions, with Holm's correction over them. All other "
        "tests are exploratory.": results.hypotheses,
        "Equivalence was tested by two one-sided tests against the declared smallest effect of interest.": any(
            each.smallest_effect for each in results.hypotheses
        ),
        "The significance level was .05. Confidence intervals are two-sided and unadjusted.": tested,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _uses_min_f(tested: Iterable[Contrast | Effect]) -> bool:
    return any(each.new_items and not each.mixed_model for each in tested)
