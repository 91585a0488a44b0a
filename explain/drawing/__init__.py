"""What drawing any kind of input needs: colours, the key, the words in figures, and scores as shades."""
