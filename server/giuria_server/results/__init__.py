"""What may be seen of the scores: boards, publication and release."""
