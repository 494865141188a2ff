"""Views of the artifacts, as plain data that `stylecap inspect` prints and the app draws."""
