"""WristPrint (Saleheen et al. 2021): re-identification from wrist motion, and the data and tasks for its analysis."""
