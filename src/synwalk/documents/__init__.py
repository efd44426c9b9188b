"""Training of the table that embeds sentences and documents."""
