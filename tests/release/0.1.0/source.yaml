# Recorded from 0.1.0 by tests/release/record.py. Do not edit.
{commit: b13ff43f9bb04ba3207c5a8a9a66b9b4fbbdfa62}
