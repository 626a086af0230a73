"""The edge to IAM, S3 and STS."""
