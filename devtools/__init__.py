"""The sandbox, the demo and the generators."""
