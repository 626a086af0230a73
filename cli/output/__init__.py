"""Printing: tables, JSON, pictures and reports."""
