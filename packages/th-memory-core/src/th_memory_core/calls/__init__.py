"""What every call of `Memory` passes through: the check of its arguments, its project and its transaction."""
