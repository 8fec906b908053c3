"""The members of AutoClassifier, and how they are weighted."""
