"""Changing one value in a JSON, TOML or YAML file, and leaving every other byte as its owner wrote it."""
