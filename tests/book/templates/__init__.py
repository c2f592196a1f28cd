"""The templates, run on files unlike their examples, and checked as a browser renders them."""
