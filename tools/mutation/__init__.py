"""Find wrong answers that pass, by making small changes to right ones. See docs/exercises.md."""
