"""`course build`: from solutions/ to exercises/ and their recorded checks."""
