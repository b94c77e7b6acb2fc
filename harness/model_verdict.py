"""What to do if a model is published instead of the data. Failed attacks prove little, so the guarantee decides."""

from collections.abc import Iterator, Mapping, Sequence

from harness.report.wording import number, percent
from harness.results import MembershipBoard, MembershipLine

MEANINGFUL_EPSILON = 10
_DEFAULT_UTILITY = 0.9


def model_advice(boards: Sequence[MembershipBoard], limits: Mapping[str, float]) -> Iterator[str]:
    lines = [(board.published, line) for board in boards for line in board.lines]
    clean = [line for _, line in lines if line.undefended and line.status == "ok"]
    if any("repeatable" in line.flags for line in clean):
        yield "A model trained without a defense can be retrained until it matches, which shows who was in its data."
    elif leaks := [line.membership["person"].auc for line in clean if line.membership]:
        auc = max(leaks, key=lambda estimate: estimate.value)
        told = "shows who was in its training data" if auc.low > 0.5 else "was not shown to give its people away"
        yield f"A model trained without a defense {told} (AUC {auc.value:.2f}, where guessing gets 0.5)."
    if not clean or all(line.undefended for _, line in lines):
        return
    share = limits.get("utility", _DEFAULT_UTILITY)
    least = share * max(line.figures["accuracy"].value for line in clean)
    sound = [
        (line.privacy.epsilon_person, published, line)
        for published, line in lines
        if line.status == "ok" and line.privacy and line.privacy.epsilon_person <= MEANINGFUL_EPSILON
        if _is_useful(line, least)
    ]
    if not sound:
        yield (
            f"No private model tested both keeps {100 * share:g}% of the accuracy and has an ε of "
            f"{MEANINGFUL_EPSILON} or less for a whole person."
        )
        return
    epsilon, published, line = min(sound, key=lambda one: (float(f"{one[0]:.2g}"), -one[2].figures["accuracy"].value))
    accuracy, baseline = (percent(line.figures[name].value) for name in ("accuracy", "majority_accuracy"))
    yield (
        f"To publish a model instead, the strongest guarantee that keeps {100 * share:g}% of the accuracy is "
        f"{published} with {line.label}: ε = {number(epsilon)} for a whole person, and {accuracy} right where always "
        f"giving the commonest answer gets {baseline}"
        + (", if each person's recording has a usual mix of classes" if "own-scaling" in line.flags else "")
        + ("; no audit tested that ε." if line.audit is None else f"; {line.note}." if line.note else ".")
    )


def _is_useful(line: MembershipLine, least: float) -> bool:
    accuracy = line.figures["accuracy"]
    return accuracy.value >= least and accuracy.low > line.figures["majority_accuracy"].value
