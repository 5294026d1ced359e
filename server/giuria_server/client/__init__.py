"""The participant's terminal client. It imports nothing of the site."""
