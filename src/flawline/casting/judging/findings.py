"""The defects and doubts of a casting."""

from collections.abc import Iterator

from flawline.casting.judging.limits import apply_limits, finding_on
from flawline.casting.judging.zones import Membership
from flawline.casting.quality.coverage import FINEST_VOID_PX, Seen
from flawline.casting.quality.exposure import Exposure
from flawline.casting.recipe import CastingRecipe
from flawline.casting.record import OUTCOMES, Flaw
from flawline.core.finding import Finding, Outcome, Place, doubt, gravest
from flawline.core.wording import counted

MAX_WHITE_UNTAUGHT = 0.72  # of all the views' area
NOISY_VOID = 1 / 48  # of a view's longer side. Real rigs show 1/58 or less where they see best
ADVICE = {"too small": "", "blurred": " Check the focus, and that the part stands still."}


def judge_views(exposure: Exposure, recipe: CastingRecipe) -> Iterator[Finding]:
    for view, fault in enumerate(exposure.faults):
        if fault:
            message = f"View {view} is {fault}.{ADVICE.get(fault, ' Check the exposure.')}"
            yield doubt(f"view_{fault.replace(' ', '_')}", message, Place.whole(view, exposure.size))
    if exposure.poses < recipe.min_views and not all(exposure.faults):
        count = len(exposure.faults)
        given = f"The part has {counted(count, 'view')}"
        if exposure.poses < count:
            given = f"The part hardly moves: its {count} views show {counted(exposure.poses, 'pose')}"
        message = f"{given}, and {recipe.min_views} are needed to accept it."
        yield doubt("too_few_poses", message).measured(exposure.poses, recipe.min_views, "poses")


def _size(px: float, recipe: CastingRecipe) -> str:
    return f"{px * recipe.mm_per_px:.1f} mm" if recipe.mm_per_px else f"{px:.0f} px"


def judge_coverage(seen: Seen, size_px: tuple[int, int], recipe: CastingRecipe) -> Iterator[Finding]:
    if (white := float(seen.is_white.mean())) > MAX_WHITE_UNTAUGHT and not recipe.taught and recipe.min_coverage:
        message = (
            f"{white:.0%} of the views is white, and metal may be burnt out there. "
            "Lower the exposure or, if that is all air, teach the part type."
        )
        yield doubt("mostly_white", message, Place.whole(0, size_px)).measured(
            round(white, 3), MAX_WHITE_UNTAUGHT, "share"
        )
    if (share := seen.share()) < recipe.min_coverage:
        message = (
            f"A void of {_size(seen.coarsest_px, recipe)} would show in only {share:.0%} of the metal, "
            f"and the recipe asks for {recipe.min_coverage:.0%}. The rest is black, too noisy or too coarsely sampled."
        )
        yield doubt("little_seen", message, Place.whole(0, size_px)).measured(
            round(share, 3), recipe.min_coverage, "share"
        )
    elif recipe.min_coverage and recipe.max_length_mm is None:  # a length limit says what must show
        best_px, most_px = seen.best_void_px() or 0, max(NOISY_VOID * max(size_px), FINEST_VOID_PX)
        if best_px > most_px:
            message = (
                f"The views are so noisy that a void under {_size(best_px, recipe)} would hardly show anywhere. "
                "Raise the exposure or, if such voids do not matter, give a length limit."
            )
            yield doubt("too_noisy", message, Place.whole(0, size_px)).measured(
                round(best_px, 1), round(most_px, 1), "px"
            )


def wrong_polarity(recipe: CastingRecipe) -> Finding:
    fault = f"contradict voids = '{recipe.voids}'" if recipe.voids else "look like negatives"
    advice = "Set voids to 'dark' if air is black in them, or to 'bright' if it is white."
    return doubt("polarity", f"The views {fault}. {advice}")


def _outcome_for(flaw: Flaw, findings: list[Finding]) -> Outcome:
    return gravest(each for each in findings if flaw.id in each.ids).outcome


def _marked(flaws: list[Flaw], memberships: dict[int, Membership], findings: list[Finding]) -> list[Flaw]:
    words = {outcome: word for word, outcome in OUTCOMES.items()}
    return [
        flaw.model_copy(
            update={"outcome": words[_outcome_for(flaw, findings)], "zones": sorted(memberships[flaw.id].zones)}
        )
        for flaw in flaws
    ]


def _indication(track: Flaw, as_flaws: list[Finding]) -> Finding:
    """An undecided track matters only if it would as a flaw."""
    outcome, text = _outcome_for(track, as_flaws), "would not count against the part as a flaw"
    if outcome in (Outcome.REJECT, Outcome.REVIEW):
        outcome, text = Outcome.REVIEW, "could not be told from regular structure"
    return finding_on(track, outcome, text, noun="Indication").model_copy(update={"code": "indication"})


def judge_flaws(
    flaws: list[Flaw], undecided: list[Flaw], memberships: dict[int, Membership], recipe: CastingRecipe
) -> tuple[list[Finding], list[Flaw], list[Flaw]]:
    """The findings, and the flaws and undecided tracks again, each with its outcome and its zones."""
    findings = apply_limits(flaws, memberships, recipe)
    as_flaws = apply_limits(flaws + undecided, memberships, recipe) if undecided else findings
    indications = [_indication(track, as_flaws) for track in undecided]
    return findings + indications, _marked(flaws, memberships, findings), _marked(undecided, memberships, as_flaws)
