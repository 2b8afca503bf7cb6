"""One dataset's comparison of methods: training, tuning, scoring and the answer."""
