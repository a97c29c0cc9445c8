"""The model zoo: the index that mim reads, and the weights that it points to."""
