"""SACO's search for positive and negative examples (Eq. 11-14). No torch here."""
