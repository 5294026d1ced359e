"""One module for each layout that a file of judgments can have, and the choice among them."""
