"""What the array's instructions mean, from their encoded bytes and apart from the compiler."""
