"""`course copy`, `course lab` and `course check`."""
