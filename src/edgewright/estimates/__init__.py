"""What a fit knows, in the data's own units and names: its graph, its outliers and its predictions."""
