"""One function for each rule: files in, files out."""
