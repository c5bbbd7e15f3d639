"""A whole run, without pytest: what to judge, by whose rules, and where the outcome goes."""
