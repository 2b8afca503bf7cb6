"""What a study finds beyond the methods' scores. Each analysis has its tables and its section."""
