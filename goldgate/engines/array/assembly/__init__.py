"""From scheduled instructions to a program: waits, loops, marks, and the words themselves."""
