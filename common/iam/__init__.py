"""What AWS's names and documents mean, as pure functions. Nothing here calls AWS."""
