"""Only for the projects that an earlier `cawnb init` started."""
