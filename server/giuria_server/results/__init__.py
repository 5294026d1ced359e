"""Boards, publication, the release of the gold, and what a team learns of its runs."""
