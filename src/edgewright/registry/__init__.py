"""Names for methods and parts, and the discovery of the packages that supply them."""
