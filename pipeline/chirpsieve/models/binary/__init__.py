"""The compact binary."""
