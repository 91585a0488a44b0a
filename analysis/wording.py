"""Numbers and verdicts in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from analysis.measures import Kind
from analysis.results import Contrast, Effect, Interval, Permutation, TTest, Verdict
from analysis.stats.estimates import ALPHA, Alternative, FTest

LEADS = {"these_examples": "On these examples", "new_examples": "On new examples chosen the same way"}
TEST_NAMES = {
    "paired_t": "paired t-test",
    "welch_t": "Welch's t-test",
    "sign_flip": "sign-flip permutation test",
    "relabel": "permutation test",
    "anova": "ANOVA over participants",
    "min_f": "min F'",
    "by_item_t": "by-item t-test",
    "by_item_f": "ANOVA over items",
    "mixed_model": "mixed model",
}
UNITS = {"share": " percentage points", "change": " percentage points", "rank": " ranks", "seconds": " seconds"}
# What sentences call the protocols' further measures, where that is not the name with spaces for underscores.
NOUNS = {
    "over_reliance": "over-reliance",
    "under_reliance": "under-reliance",
    "before": "accuracy before the explanations",
    "after": "accuracy after the explanations",
    "rating": "the rating",
}


@dataclass(frozen=True)
class Scale:
    """How values are written: shares as percentages, and their differences and changes as percentage points."""

    kind: Kind

    def number(self, value: float) -> str:
        if self.kind in ("share", "change"):
            text = f"{100 * value:.1f}"
        else:
            text = f"{value:.2f}" if self.kind != "number" or abs(value) >= 1 else f"{round(value, 12):#.3g}"
        return text.removeprefix("-") if float(text) == 0 else text.replace("-", "−")

    def level(self, value: float) -> str:
        if self.kind == "change":
            return f"{self.signed(value)} points"
        return self.number(value) + {"share": "%", "seconds": " s"}.get(self.kind, "")

    def signed(self, value: float) -> str:
        text = self.number(value)
        return f"+{text}" if value > 0 and float(text) else text

    def difference(self, value: float) -> str:
        """With its unit, shortened for a table's cell."""
        return self.signed(value) + self.unit.replace(" percentage", "")

    def amount(self, value: float) -> str:
        return f"{value * (100 if self.kind in ('share', 'change') else 1):g}{self.unit}"

    def interval(self, bounds: Interval) -> str:
        return f"{self.number(bounds[0])} to {self.number(bounds[1])}"

    @property
    def unit(self) -> str:
        return UNITS.get(self.kind, "")


@dataclass(frozen=True)
class Quantity:
    """What a verdict is about. With no `noun` it is a task's main outcome, on which a method does better or worse."""

    noun: str
    kind: Kind

    @property
    def scale(self) -> Scale:
        return Scale(self.kind)

    def claim(self, a: str, b: str, higher: bool, future: bool) -> str:
        if not self.noun:
            return f"{a} {'can be expected to do' if future else 'did'} {'better' if higher else 'worse'} than {b}"
        if self.kind == "seconds":
            verb = "can be expected to take" if future else "took"
            return f"people {verb} {'longer' if higher else 'less time'} with {a} than with {b}"
        verb = "can be expected to be" if future else "was"
        return f"{self.noun} {verb} {'higher' if higher else 'lower'} with {a} than with {b}"


def quantity_of_task(task: str, kind: Kind, named: bool = False) -> Quantity:
    """`named` gives even a main outcome a noun."""
    main, _, measure = task.partition(":")
    if measure:
        return Quantity(NOUNS.get(measure, measure.replace("_", " ")), "seconds" if measure == "seconds" else kind)
    kind = "change" if main == "simulate" else kind
    nouns = {"share": "accuracy", "rank": "the reversed rank", "change": "the gain in accuracy"}
    return Quantity(nouns.get(kind, "the result") if named else "", kind)


def p_value(p: float) -> str:
    if p < 0.001:
        return "< .001"
    # Rounding must not carry a p across the threshold that the verdict used.
    digits = next((n for n in range(3, 9) if (round(p, n) < ALPHA) == (p < ALPHA)), 9)
    return f"{p:.{digits}f}".removeprefix("0")


def p_clause(p: float) -> str:
    return f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def is_measure(task: str) -> bool:
    """`task:measure` is a further measure of a task, for which higher need not be better."""
    return ":" in task


def task_title(task: str) -> str:
    return ": ".join(part.replace("_", " ").strip() for part in task.split(":")).capitalize()


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def measure_title(noun: str) -> str:
    """A measure as a heading names it."""
    return sentence_case(noun.removeprefix("the "))


def describe_levels(factor: str, a: str, b: str) -> tuple[str, str]:
    """A method's name speaks for itself, but a level such as "yes" needs its factor."""
    return (a, b) if factor in ("", "method") else (f"{factor} = {a}", f"{factor} = {b}")


def describe_where(levels: Mapping[str, str]) -> str:
    return " where " + " and ".join(f"{name} = {level}" for name, level in levels.items()) if levels else ""


def degrees(df: float) -> str:
    return f"{df:.1f}".removesuffix(".0")


def describe_f_test(test: FTest) -> str:
    if test.df_error is None:
        return f"chi-square({test.df:g}) = {test.f * test.df:.2f}, {p_clause(test.p)}"
    return f"F({test.df:g}, {degrees(test.df_error)}) = {test.f:.2f}, {p_clause(test.p)}"


def describe_evidence(
    difference: float, test: TTest | Permutation, p: float, scale: Scale, alternative: Alternative, family: int
) -> str:
    interval = f", 95% CI {scale.interval(test.ci95)}" if isinstance(test, TTest) else ""
    qualifiers = "one-sided " * (alternative != "two-sided") + "Holm-adjusted " * (family > 1)
    return f"{scale.signed(difference)}{scale.unit}{interval}; {TEST_NAMES[test.test]}, {qualifiers}{p_clause(p)}"


def explain_interval(test: TTest | Permutation, p: float, alternative: Alternative, family: int) -> str:
    """Says why an interval and the verdict beside it seem to disagree, if they do."""
    if not isinstance(test, TTest) or (p < ALPHA) == (test.ci95[0] > 0 or test.ci95[1] < 0):
        return ""
    if p < ALPHA:
        return " The interval holds 0 because it is two-sided." * (alternative != "two-sided")
    if {"greater": test.estimate < 0, "less": test.estimate > 0}.get(alternative):
        return " The interval lies on the other side of 0, where the declared test does not look."
    return f" The interval leaves out 0 because, unlike p, it is not adjusted for the {family} comparisons."


def with_verdicts(contrast: Contrast, quantity: Quantity, alternative: Alternative, family: int) -> Contrast:
    verdicts = {name: _verdict(contrast, name, quantity, alternative, family) for name in LEADS}
    return replace(contrast, verdicts=verdicts)


def _verdict(contrast: Contrast, name: str, quantity: Quantity, alternative: Alternative, family: int) -> Verdict:
    (a, b), scale, lead = describe_levels(contrast.factor, contrast.a, contrast.b), quantity.scale, LEADS[name]
    if not (test := getattr(contrast, name)):
        if name == "new_examples":
            return Verdict(None, f"{lead}, nothing can be said: {contrast.new_items_reason}.")
        difference = f"{scale.signed(contrast.difference)}{scale.unit}"
        return Verdict(None, f"{a} minus {b} is {difference}, untested: {contrast.t_test_reason}.")
    p = test.p if test.p_holm is None else test.p_holm
    if p < ALPHA:
        claim = quantity.claim(a, b, contrast.difference > 0, future=name == "new_examples")
    elif alternative == "two-sided":
        claim = f"the data do not show a difference{f' in {quantity.noun}' * bool(quantity.noun)} between {a} and {b}"
    else:
        claim = f"the data do not show that {a} is {'better' if alternative == 'greater' else 'worse'} than {b}"
    evidence = describe_evidence(contrast.difference, test, p, scale, alternative, family)
    remark = explain_interval(test, p, alternative, family)
    return Verdict(p < ALPHA, f"{lead}, {claim}{describe_where(contrast.at)} ({evidence}).{remark}", p)


def with_effect_verdicts(effect: Effect, quantity: Quantity, contrasts: Sequence[Contrast]) -> Effect:
    first, *others = effect.factors
    simple = [c for c in contrasts if c.factor == first and others and list(c.at) == others]
    shape = ""
    if 0 < len(simple) <= 4:
        scale = quantity.scale
        shape = " and ".join(
            f"{c.a} − {c.b} is {scale.signed(c.difference)}{scale.unit}{describe_where(c.at)}" for c in simple
        )
    claim = f"{quantity.noun} depends on {first}"
    if others:
        together = " together" * (len(others) > 1)
        claim = f"the effect of {first} on {quantity.noun} depends on {' and '.join(others)}{together}"
    verdicts = {}
    for name, lead in LEADS.items():
        if test := getattr(effect, name):
            said = claim if test.p < ALPHA else f"the data do not show that {claim}"
            said += f": {shape}" if shape and test.p < ALPHA and name == "these_examples" else ""
            sentence = f"{lead}, {said} ({TEST_NAMES[test.test]}, {describe_f_test(test)})."
            verdicts[name] = Verdict(test.p < ALPHA, sentence, test.p)
        else:
            verdicts[name] = Verdict(None, f"{lead}, nothing can be said: {effect.reason or effect.new_items_reason}.")
    return replace(effect, verdicts=verdicts)
