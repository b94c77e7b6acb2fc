"""Figures derived from stored scores. Nothing here is part of a cell's key, so a change needs no new training."""
