"""Recipes as users write them: a method with overrides, or plain data."""
