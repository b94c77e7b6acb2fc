"""What a defense may learn from the background people, and how exposed that leaves them."""

import pytest

from harness import Defense
from harness.protocol import Protocol
from harness.split import split
from scale_plugins import Levels
from support import Planted, row, run, standing, store_of


def test_a_defense_learns_once_from_all_of_the_backgrounds_labels_whatever_is_attacked(tmp_path):
    log = tmp_path / "log"

    class Taught(Defense):
        name = "taught"

        def prepare_labelled(self, traces, people, labels):
            assert [len(own) for own in labels] == [trace.segments[-1].recording + 1 for trace in traces]
            with log.open("a") as file:
                print(len(traces), sorted({label for own in labels for label in own}), file=file)

        def apply(self, traces, rng):
            return traces

    results = run(Taught, defenses=["taught"], protocol={"background": 0.25}, analyses={"labels": True})
    assert results.failures == []
    assert log.read_text() == "3 ['busy', 'calm']\n"


def replacing(how):
    class Replaced(Defense):
        name = "replaced"
        needs_background = has_donors = True

        def prepare(self, traces, people):
            self.donors = [trace.values for trace in traces]

        def apply(self, traces, rng):
            for number, trace in enumerate(traces):
                copy = self.donors[number % len(self.donors)][: len(trace.values)]
                yield trace.replace(values=copy if how == "copies" else rng.normal(size=trace.values.shape))

    return Replaced


@pytest.mark.parametrize(("how", "low", "high"), [("copies", 0.95, 1), ("ignores", 0.35, 0.65)])
def test_donors_show_in_copies_of_their_data_and_not_in_noise(how, low, high):
    scenario = {"dataset": {"name": "planted", "people": 30}, "protocol": {"background": 0.4}}
    results = run(replacing(how), Levels, defenses=["none", "replaced"], **scenario)
    found = row(results, "auc", kind="summary", setting={"unit": "donor"})
    assert low <= found.value == standing(results, "replaced").donors.value <= high
    assert (found.n, standing(results, "none").donors) == (12, None)
    assert any("whom the defense learned from" in note for note in results.notes)


def test_a_temporal_split_keeps_the_order_of_recordings_only_when_asked():
    store = store_of(Planted(sessions=1).load())

    def orders(**more):
        released = split(store, Protocol("temporal", **more), 0).released
        return {tuple(bout.label for bout in own) for own in released.values()}

    assert orders(in_order=True) == {("calm", "busy")}
    assert len(orders()) == 2


def test_the_tasks_that_keep_under_half_are_named_as_lost():
    noise = {"name": "gaussian", "scale": 3}
    results = run(defenses=["none", noise], tasks=["distortion"])
    assert [standing(results, name).lost for name in ("none", "gaussian")] == [[], ["distortion"]]


def test_a_picked_label_is_cut_from_the_whole_release_and_shows_what_other_labels_left_in_it():
    class Spill(Defense):
        """Calm recordings lose their own mean, but get that of whatever else the person did."""

        name = "spill"

        def apply(self, traces, rng):
            for trace in traces:
                busy = [part for s in trace.segments if (part := trace.values[s.start : s.stop]).std(axis=0)[0] > 1.5]
                mean = busy[0].mean(axis=0) if busy else 0
                yield trace.map_segments(lambda values, mean=mean: rng.normal(mean, 1, values.shape))

    def risk(how, **protocol):
        results = run(Spill, defenses=["spill"], analyses={"labels": how}, protocol=protocol)
        by_label = [one for one in results.rows if one.metric == "risk_by_luck" and one.setting]
        assert row(results, "risk_by_luck", setting={}).value >= max(one.value for one in by_label)
        return row(results, "risk", setting={"analysis": "labels", "label": "calm"}).value

    assert risk(True) < 0.4
    assert risk("picked") == risk("picked", gallery="released") == 1
