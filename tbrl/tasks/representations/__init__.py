"""The four task representations of section 3, behind one interface."""
