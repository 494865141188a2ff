"""The browser app of `stylecap browse`."""
