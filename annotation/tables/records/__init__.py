"""From plain rows to fields, and on to whole items with their labels, predictions and reviews."""
