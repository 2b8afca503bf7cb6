"""The `cawnb` command."""
