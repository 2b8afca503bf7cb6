"""From the bytes of a file to a table of cells that have no type yet."""
