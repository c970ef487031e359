"""What scripts/demo shows, once its set-up is done."""
