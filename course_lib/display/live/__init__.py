"""Live labs. Python computes each scene, and lab.js only draws it."""
