"""Each kind's reconciler."""
