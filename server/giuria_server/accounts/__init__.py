"""Signing up and in, passwords, roles, deletion and administration."""
