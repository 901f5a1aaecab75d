"""Networks and their trainers: arrays in, arrays out."""
