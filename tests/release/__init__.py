"""What each release promised and stored, and the recorder that takes it down."""
