"""IRSAs: IAM roles for workloads."""
