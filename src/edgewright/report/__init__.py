"""What is shown and shared of a fit: tables, graph files, plots and the page."""
