"""`course book`: the course as a static site."""
