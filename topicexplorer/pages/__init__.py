"""One script a page. A page calls the package and draws; it computes nothing."""
