"""Memories that are read from files: rule files, hosts' notes and a team's files."""
