"""Answers about access and health, with no terminal and no server."""
