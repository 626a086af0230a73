"""Each kind's model, validity and grants."""
