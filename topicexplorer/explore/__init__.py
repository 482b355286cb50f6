"""Ways into a collection: search, neighbours, ideas, folders, recommendations, trends and maps."""
