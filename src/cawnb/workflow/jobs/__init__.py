"""What each rule does: load its inputs, call a stage of the library, and save the result."""
