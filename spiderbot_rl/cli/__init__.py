"""The `spiderbot` command."""
