"""Questions about the study itself: what to measure, at what cost, and what could go wrong."""
