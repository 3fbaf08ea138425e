"""Is this noise still noise? Arrays in, frozen results out."""
