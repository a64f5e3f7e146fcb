"""The SDK: what a user needs to compile a program for a board, on the controller."""
