"""The API server's and the webhook's verdict on files, with no cluster."""
