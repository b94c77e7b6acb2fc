import json

import harness
from harness import Defense
from harness.site.archive import Archive
from harness.site.rankings import Rankings
from support import Blind, Coverage, Mean, Planted, Shift, run


class Wipe(Defense):
    name = "wipe"

    def apply(self, traces, rng):
        return [trace.replace(values=rng.normal(size=trace.values.shape)) for trace in traces]


PLUGINS = [Planted, Mean, Blind, Shift, Coverage, Wipe]
STUDY = {"name": "study", "dataset": {"name": "planted", "people": 30}, "tasks": ["distortion"]}


def entered(site, *plugins, by="", **scenario):
    """Run and publish, and give the entry's file."""
    run(Wipe, *plugins, **STUDY | scenario).save(site.with_name("results"))
    [file] = harness.publish([site.with_name("results")], site, by)
    return file


def rankings(site):
    [board] = Archive(site).boards.values()
    found = Rankings(board)
    return {line.label: line for line in found.attacks}, {line.label: line for line in found.defenses}


def edit(file, change):
    entry = json.loads(file.read_text())
    change(entry)
    file.write_text(json.dumps(entry))
