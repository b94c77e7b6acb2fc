"""Tools for plugin authors. Each is imported on first use, so that listing plugins never loads numba."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness.kit.agreement import agreement_tally, r_squared
    from harness.kit.attributes import AttributeMatcher, combination, generalised
    from harness.kit.binning import Bins, time_bins
    from harness.kit.cells import count_cells
    from harness.kit.columns import feature_names, orientation_free
    from harness.kit.confusion import confusion_metrics, confusion_tally, labelled_recordings
    from harness.kit.donors import DonorLikeness
    from harness.kit.downloads import download_folder
    from harness.kit.empatica import read_e4
    from harness.kit.extra_trees import ExtraTrees
    from harness.kit.features import window_features
    from harness.kit.filtering import band_limited, both_ways
    from harness.kit.forest import Forests
    from harness.kit.forest_ranks import Ranks
    from harness.kit.grouping import k_means, nearest, similar_groups, squared_distances
    from harness.kit.heartbeats import r_peaks
    from harness.kit.likeness import Likeness, best_weights
    from harness.kit.memo import remembered
    from harness.kit.noise import laplace_noise, laplace_scale, with_laplace
    from harness.kit.patterns import matching_files, pattern_for, placeholders
    from harness.kit.resampling import Resampled, resample
    from harness.kit.reshaping import at_rate, earlier_and_later
    from harness.kit.smoothing import lowess, nonlocal_means, row_medians
    from harness.kit.spool import Spool
    from harness.kit.units import magnitude, one_g
    from harness.kit.wear import without_non_wear
    from harness.kit.windowing import window_starts, windows
    from harness.kit.wrappers import ClassifierAttack, NetworkAttack
else:  # hidden from type checkers, which would otherwise accept any misspelt name

    def __getattr__(name: str) -> object:
        match name:
            case "AttributeMatcher" | "combination" | "generalised":
                from harness.kit import attributes as module
            case "Bins" | "time_bins":
                from harness.kit import binning as module
            case "count_cells":
                from harness.kit import cells as module
            case "feature_names" | "orientation_free":
                from harness.kit import columns as module
            case "confusion_metrics" | "confusion_tally" | "labelled_recordings":
                from harness.kit import confusion as module
            case "download_folder":
                from harness.kit import downloads as module
            case "read_e4":
                from harness.kit import empatica as module
            case "window_features":
                from harness.kit import features as module
            case "Forests":
                from harness.kit import forest as module
            case "Ranks":
                from harness.kit import forest_ranks as module
            case "Resampled" | "resample":
                from harness.kit import resampling as module
            case "at_rate" | "earlier_and_later":
                from harness.kit import reshaping as module
            case "r_peaks":
                from harness.kit import heartbeats as module
            case "lowess" | "nonlocal_means" | "row_medians":
                from harness.kit import smoothing as module
            case "laplace_noise" | "laplace_scale" | "with_laplace":
                from harness.kit import noise as module
            case "DonorLikeness":
                from harness.kit import donors as module
            case "agreement_tally" | "r_squared":
                from harness.kit import agreement as module
            case "Likeness" | "best_weights":
                from harness.kit import likeness as module
            case "ExtraTrees":
                from harness.kit import extra_trees as module
            case "remembered":
                from harness.kit import memo as module
            case "band_limited" | "both_ways":
                from harness.kit import filtering as module
            case "Spool":
                from harness.kit import spool as module
            case "k_means" | "nearest" | "similar_groups" | "squared_distances":
                from harness.kit import grouping as module
            case "magnitude" | "one_g":
                from harness.kit import units as module
            case "window_starts" | "windows":
                from harness.kit import windowing as module
            case "ClassifierAttack" | "NetworkAttack":
                from harness.kit import wrappers as module
            case "matching_files" | "pattern_for" | "placeholders":
                from harness.kit import patterns as module
            case "without_non_wear":
                from harness.kit import wear as module
            case _:
                raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(module, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "AttributeMatcher",
    "Bins",
    "ClassifierAttack",
    "DonorLikeness",
    "ExtraTrees",
    "Forests",
    "Likeness",
    "NetworkAttack",
    "Ranks",
    "Resampled",
    "Spool",
    "agreement_tally",
    "at_rate",
    "band_limited",
    "best_weights",
    "both_ways",
    "combination",
    "confusion_metrics",
    "confusion_tally",
    "count_cells",
    "download_folder",
    "earlier_and_later",
    "feature_names",
    "generalised",
    "k_means",
    "labelled_recordings",
    "laplace_noise",
    "laplace_scale",
    "lowess",
    "magnitude",
    "matching_files",
    "nearest",
    "nonlocal_means",
    "one_g",
    "orientation_free",
    "pattern_for",
    "placeholders",
    "r_peaks",
    "r_squared",
    "read_e4",
    "remembered",
    "resample",
    "row_medians",
    "similar_groups",
    "squared_distances",
    "time_bins",
    "window_features",
    "window_starts",
    "windows",
    "with_laplace",
    "without_non_wear",
]
