"""The work that steps do on the controller: packages, builds and conversions."""
