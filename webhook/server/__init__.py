"""Flask, TLS and the AdmissionReview envelope."""
