"""From what a user names to checked settings: presets, files, the hub, and overrides."""
