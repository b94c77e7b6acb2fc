"""Published boards: entries, their rankings, and the static site."""
