"""The stages of the `table` dataset: sources → numbers, times → rows → clocks → timing, gravity → recordings."""
