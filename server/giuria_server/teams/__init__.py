"""Teams, their members, and the exceptions that organisers make for them."""
