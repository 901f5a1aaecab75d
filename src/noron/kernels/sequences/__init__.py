"""Reading a line of writing whole: convolutions along it, and the loss that needs no cutting into symbols."""
