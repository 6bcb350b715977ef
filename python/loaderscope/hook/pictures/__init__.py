"""Follows a sample's pictures, boxes and masks through its transforms."""
