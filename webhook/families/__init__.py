"""Each kind's rules and its guard."""
