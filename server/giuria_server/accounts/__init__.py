"""People: passwords, sign-in, API tokens and administration."""
