"""A data steward's way from files to a protected copy: `init`, the summary for an ethics board, and `release`."""
