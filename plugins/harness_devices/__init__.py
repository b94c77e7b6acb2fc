"""Readers for the files that wearable devices and their software write."""

from harness import Dataset, hookimpl
from harness_devices.formats.actigraph_epochs import ActigraphEpochs
from harness_devices.formats.actigraph_gt3x import ActigraphGt3x
from harness_devices.formats.axivity import Axivity
from harness_devices.formats.edf import Edf
from harness_devices.formats.empatica import EmpaticaE4
from harness_devices.formats.geneactiv import GeneactivBin, GeneactivCsv
from harness_devices.formats.sensor_logger import SensorLogger


@hookimpl
def harness_datasets() -> list[type[Dataset]]:
    return [Axivity, GeneactivBin, GeneactivCsv, ActigraphGt3x, ActigraphEpochs, EmpaticaE4, SensorLogger, Edf]
