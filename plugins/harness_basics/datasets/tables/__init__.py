"""The stages of the `table` dataset: `kit.tables` → rows → clocks → timing, gravity → recordings."""
