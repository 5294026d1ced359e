"""Creating and joining teams, and what organisers decide about them."""
