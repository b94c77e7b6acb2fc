import warnings
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness_linkage.attacks.grouped import GroupedLinkage
from harness_linkage.attacks.grouped_rows import Levels
from harness_linkage.attacks.grouped_training import Floats, Training, cross_validated, on_grid

Model = Literal["l2-primal", "l2-dual", "hinge", "crammer-singer", "l1"]

# The paper's five liblinear types (2, 1, 3, 4 and 5), at liblinear's own tolerances. The first is the default.
MODELS: dict[Model, dict[str, Any]] = {
    "l2-primal": {"dual": False, "tol": 0.01},
    "l2-dual": {"dual": True, "tol": 0.1},
    "hinge": {"loss": "hinge", "dual": True, "tol": 0.1},
    "crammer-singer": {"multi_class": "crammer_singer", "tol": 0.1},
    "l1": {"penalty": "l1", "dual": False, "tol": 0.01},
}
BLOCK = 128  # people; one against the rest costs the square of their number
_TRIAL_ROWS = 1200
_SHARPNESS = 4.0  # turns decision values, whose margins are at 1 and -1, into something like log-likelihoods


class LinkageSvm(GroupedLinkage):
    """A linear support vector machine on days of binned activity, for each combination of disclosed attributes."""

    name = "linkage-svm"
    reimplements = True

    model: Annotated[Model | None, Field(description="The liblinear type; by default chosen by cross-validation")] = (
        None
    )
    cost: Annotated[float, Field(gt=0, description="The penalty C on a day inside the margin")] = 1.0
    scale: Annotated[bool, Field(description="False gives it raw levels, on which it does far worse")] = True

    def features(self, levels: Levels) -> Floats:
        """Centred ranks, which tame skewed counts in any units, in rows of about unit length."""
        if not self.scale:
            return levels.astype(np.float64)
        return on_grid((self.ranks(levels) - self.centre) / (256 * np.sqrt(levels.shape[1] / 12)))

    def train(self, training: Training) -> Hyperplanes:
        def fitted(part: Training, model: Model) -> Hyperplanes:
            return Hyperplanes(part, model, self.cost, self.seed, scaled=self.scale)

        # scikit-learn cannot limit the iterations of Crammer and Singer's solver, which takes hours on raw levels.
        models = [self.model] if self.model else [one for one in MODELS if self.scale or one != "crammer-singer"]
        self.chosen = cross_validated(models, fitted, training, _TRIAL_ROWS, np.random.default_rng(self.seed))
        return fitted(training, self.chosen)


class Hyperplanes:
    """A large group is learned in random blocks. Each is a fair sample of "the rest", so their values compare."""

    def __init__(self, training: Training, model: Model, cost: float, seed: int, *, scaled: bool) -> None:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC
        from threadpoolctl import threadpool_limits

        self.scaled = scaled
        self.planes: list[Floats] = []  # for each group, people by features and an intercept
        rng = np.random.default_rng(seed)
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # cross-validation judges a solver that stops early
            warnings.filterwarnings("ignore", "The number of unique classes")  # few days a person are expected
            for group in training.by_group():
                people = group.classes[-1] + 1
                planes = np.empty((people, group.rows.shape[1] + 1))
                for block in np.array_split(rng.permutation(people), -(-people // BLOCK)):
                    rows, _, classes, days = group.select(np.isin(group.classes, block))
                    replays = len(rows) / len(set(zip(classes.tolist(), days.tolist(), strict=True)))
                    centre = rows.mean(axis=0) * scaled  # liblinear penalises the intercept
                    svm = LinearSVC(C=cost / replays, random_state=seed % 2**32, **MODELS[model])
                    svm.fit(rows - centre, classes)
                    own = np.column_stack([svm.coef_, svm.intercept_ - svm.coef_ @ centre])
                    planes[svm.classes_] = own if len(block) > 2 else np.vstack([-own, own])
                self.planes.append(on_grid(planes) if scaled else planes)

    def evidence(self, rows: NDArray[np.float64], group: int) -> Floats:
        weights, intercepts = self.planes[group][:, :-1], self.planes[group][:, -1]
        # Raw levels fit no grid, so they take the slower product, whose order of sums is fixed.
        products = rows @ weights.T if self.scaled else np.einsum("ij,kj->ik", rows, weights)
        return np.asarray(_SHARPNESS * (products + intercepts))
