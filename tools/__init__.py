"""Programs that run the chapters and build the site."""
