"""Show the results of a run: in a terminal, as `report.html` and in a notebook."""

from harness.report.page import render_fragment, render_page
from harness.report.terminal import print_results, render_text

__all__ = ["print_results", "render_fragment", "render_page", "render_text"]
