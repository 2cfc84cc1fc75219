"""What may come next: the LR table, the stack graph and the pronunciation trees."""
