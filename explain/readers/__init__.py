"""What reading any kind of data needs: archives, encodings, tables, numbers and labels."""
