"""The stages of the `table` dataset: `kit.tables` → rows, wide → clocks → timing, gravity → recordings.

`guessing` and `columns` propose its settings.
"""
