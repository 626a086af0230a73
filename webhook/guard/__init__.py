"""The guard: a requester grants only what they could by hand, or what was delegated to them."""
