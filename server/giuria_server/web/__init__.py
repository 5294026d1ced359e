"""What every page and reply shares: access, errors, forms, headers and layout."""
