"""What a translator reads and writes: lines of text, files of pairs, and checkpoints."""
