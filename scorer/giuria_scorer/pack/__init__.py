"""The results pack: writing it, reading it, and recomputing its ranking."""
