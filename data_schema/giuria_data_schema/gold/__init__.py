"""Items, their gold answers, and slices of them."""
