"""Ratings of recorded play: Pouncy & Gershman (2022), section 4.5 and Appendix E."""
