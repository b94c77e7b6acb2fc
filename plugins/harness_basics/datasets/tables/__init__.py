"""The stages of the `table` dataset: sources → numbers and times → rows → clocks → timing → gravity → recordings."""
