"""What particular tools export: surveys, forms and statistics packages."""
