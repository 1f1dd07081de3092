"""The study of Pouncy, Tsividis & Gershman (2021): how representations generalise to new task instances."""
