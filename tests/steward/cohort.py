import harness
from support import Planted


class Cohort(Planted):
    """Of a kind that only the general attacks take."""

    name = "cohort"
    people: int = 30

    def load(self):
        for one in super().load():
            trace = one.trace.replace(values=one.trace.values[:40], kind="level", channels=("x", "=y", "seconds"))
            yield harness.Recording(
                one.person,
                trace,
                one.session,
                one.label,
                None,
                {**one.attributes, "site": "=1+1", "family": one.person},
            )


@harness.hookimpl
def harness_datasets():
    return [Cohort]
