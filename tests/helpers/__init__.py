"""Reference implementations and test data that several test modules share."""
