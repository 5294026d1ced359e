"""From files, zips, folders and nested cells to one plain table."""
