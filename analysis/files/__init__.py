"""Reading manifests as kubectl reads them, and remembering where each value was written."""
